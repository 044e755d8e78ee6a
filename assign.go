package legion

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/store"
)

// Assign gives an identity, once, to a conversation or a workflow that has none. Its forks, and theirs, get it too,
// since they hold copies of its history. All keep their ids. It returns those ids, the conversation's first.
//
// It refuses with [ErrIDTaken] if one of them has another identity, or if the identity has a conversation of
// the same id, and with [ErrAlreadyRunning] if one is running. After any other error, call it again.
func (rt *Runtime) Assign(ctx context.Context, id string, who Identity) ([]string, error) {
	if who.IsZero() {
		return nil, refuse(ErrInvalid, "the identity is empty: name a tenant, a user or both")
	}
	if err := checkIdentity(who); err != nil {
		return nil, err
	}
	original, err := rt.findRoot(ctx, id)
	if err != nil {
		return nil, err
	}
	for {
		family, err := rt.withForks(ctx, original)
		if err != nil {
			return nil, err
		}
		var ids []string
		var unassigned []store.Head
		for _, root := range family {
			ids = append(ids, root.ID)
			if Identity(root.Identity) != who {
				unassigned = append(unassigned, root)
			}
		}
		// The last round finds none. An earlier one may have missed a fork that was being made.
		if len(unassigned) == 0 {
			return ids, nil
		}
		if err := rt.assignAll(ctx, id, unassigned, who); err != nil {
			return nil, err
		}
		original.Identity = store.Identity(who)
	}
}

// assignAll checks every root before it changes any. The original comes last, so that
// an assignment which is cut short never looks complete.
func (rt *Runtime) assignAll(ctx context.Context, originalID string, roots []store.Head, who Identity) error {
	for _, root := range roots {
		err := rt.checkAssignable(ctx, root, who)
		if err != nil && root.ID != originalID {
			return refuse(err, "%s is a fork of %s, and must get the same identity or be deleted. But %w",
				root.ID, originalID, err)
		} else if err != nil {
			return err
		}
	}
	for _, root := range slices.Backward(roots) {
		if err := rt.assignRoot(ctx, root, store.Identity(who)); err != nil {
			return err
		}
	}
	return nil
}

func (rt *Runtime) checkAssignable(ctx context.Context, root store.Head, who Identity) error {
	if !Identity(root.Identity).IsZero() {
		return errAssigned(root.ID)
	}
	twin, err := actors.Find(ctx, rt.settings.Store, root.ID+suffixOf(who))
	switch {
	case err == nil:
		return refuse(ErrIDTaken, "the identity already has a conversation %s, which is stored as %s: "+
			"delete one, or fork this one to another id and assign that", root.ID, twin.ID)
	case !errors.Is(err, store.ErrNotFound):
		return err
	case !root.Live:
		return nil
	}
	host, err := rt.host(ctx)
	if err == nil {
		_, err = rt.afterReaping(ctx, host, root.ID)
	}
	return err
}

func errAssigned(id string) error {
	return refuse(ErrIDTaken, "%s already belongs to another identity, and that cannot be changed", id)
}

func (rt *Runtime) assignRoot(ctx context.Context, root store.Head, who store.Identity) error {
	switch err := rt.settings.Store.Assign(ctx, store.Assignment{UID: root.UID, Identity: who}); {
	case err == nil:
		return nil
	case errors.Is(err, store.ErrOtherIdentity):
		return errAssigned(root.ID)
	case errors.Is(err, store.ErrOwned):
		return errOwned(root.ID)
	case errors.Is(err, store.ErrNotFound):
		return errNotFound(root.ID)
	default:
		return actors.Unavailable(ctx, err)
	}
}

// lineageOf returns the time of a journal's first entry, which every copy of that journal shares.
// Others may share it by chance. The stores' migrations work out the same number for the forks of format version 1.
func lineageOf(firstEntry []byte) int64 {
	_, at := journal.Heading(firstEntry)
	return at.UnixMilli()
}

// withForks returns a root, and then its forks at any depth.
func (rt *Runtime) withForks(ctx context.Context, original store.Head) ([]store.Head, error) {
	s := rt.settings.Store
	family := []store.Head{original}
	first, err := rt.readEntries(ctx, store.Range{UID: original.UID, Limit: 1})
	if err != nil || len(first) == 0 {
		return family, err
	}
	var candidates []store.Head
	for head, err := range actors.Heads(ctx, s, store.Filter{Lineage: lineageOf(first[0])}) {
		if err != nil {
			return nil, actors.Unavailable(ctx, err)
		}
		if head.UID != original.UID && head.Name == original.Name {
			candidates = append(candidates, head)
		}
	}
	if len(candidates) == 0 {
		return family, nil
	}
	own, err := ownPartOf(ctx, s, original)
	if err != nil {
		return nil, err
	}
	// In this order, a fork comes after the one that it was made from.
	slices.SortStableFunc(candidates, func(a, b store.Head) int { return a.CreatedAt.Compare(b.CreatedAt) })
	for _, candidate := range candidates {
		isFork, err := descendsFrom(ctx, s, candidate, family, own)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		if isFork {
			family = append(family, candidate)
		}
	}
	return family, nil
}

// descendsFrom reports that a fork was made from one of a family. If the one that it was
// made from has been deleted, it counts if it has the part of a journal that only the family has.
func descendsFrom(
	ctx context.Context, s store.Store, fork store.Head, family []store.Head, own [][]byte,
) (bool, error) {
	entries, err := readEntries(ctx, s, fork, 0, fork.Seq)
	if err != nil {
		return false, err
	}
	_, from := lastFork(entries)
	parent, err := actors.Find(ctx, s, from)
	switch {
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return false, err
	case err == nil && parent.UID != fork.UID && !parent.CreatedAt.After(fork.CreatedAt):
		return slices.ContainsFunc(family, func(h store.Head) bool { return h.UID == parent.UID }), nil
	default:
		return own != nil && len(entries) > len(own) && slices.EqualFunc(entries[:len(own)], own, bytes.Equal), nil
	}
}

// ownPartOf returns a root's journal up to the end of the first turn that it did not copy, or nil if none has ended.
func ownPartOf(ctx context.Context, s store.Store, root store.Head) ([][]byte, error) {
	entries, err := readEntries(ctx, s, root, 0, root.Seq)
	if err != nil {
		return nil, err
	}
	copied, _ := lastFork(entries)
	for i := copied; i < len(entries); i++ {
		if kind, _ := journal.Heading(entries[i]); kind == new(event.TurnEnded).Type() {
			return entries[:i+1], nil
		}
	}
	return nil, nil
}

// lastFork returns how many entries of a journal are copies, and the id of the root that they were copied from.
func lastFork(entries [][]byte) (copied int, from string) {
	for i, body := range slices.Backward(entries) {
		if kind, _ := journal.Heading(body); kind != new(event.Forked).Type() {
			continue
		}
		entry, _, _ := journal.Decode(body) // One that is damaged names no root.
		if forked, isWhole := entry.(*event.Forked); isWhole {
			return i, forked.From
		}
	}
	return 0, ""
}
