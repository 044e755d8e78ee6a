package legion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/encryption"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/store"
)

// EncryptionKey says whether one of [Config.EncryptionKeys] is still needed.
type EncryptionKey struct {
	// ID is how the store and errors name the key. It tells nothing of the key itself.
	ID string `json:"id"`
	// Position counts from 1 in the configuration.
	Position int `json:"position"`
	// Writes reports that this process writes with it, that another does, or that the last to run did.
	Writes bool `json:"writes"`
	// Until is when it was found that no process writes with it any more. It is zero if none ever has.
	Until time.Time `json:"until,omitzero"`
	// Needed counts the conversations, workflows and schedules that are old enough to hold something under it.
	Needed int `json:"needed"`
}

// EncryptionKeys reports on each of [Config.EncryptionKeys], in the runtime's own store.
// One that neither Writes nor is Needed can be taken out of the configuration. It reads every root's head.
func (rt *Runtime) EncryptionKeys(ctx context.Context) ([]EncryptionKey, error) {
	s, err := rt.store()
	if err != nil {
		return nil, err
	}
	used, err := s.Keys(ctx)
	if err != nil {
		return nil, actors.Unavailable(ctx, err)
	}
	own := rt.settings.keys.IDs()
	all := []EncryptionKey{}
	skipped := len(rt.settings.EncryptionKeys) - len(own.Reads)
	for i, id := range own.Reads {
		key := EncryptionKey{ID: id, Position: skipped + i + 1, Writes: id == own.Writes}
		if at := slices.IndexFunc(used, func(u store.KeyUse) bool { return u.ID == id }); at >= 0 {
			key.Until = used[at].Until.UTC()
			key.Writes = key.Writes || key.Until.IsZero()
			for _, err := range rootsNeeding(ctx, s, used[at]) {
				if err != nil {
					return nil, err
				}
				key.Needed++
			}
		}
		all = append(all, key)
	}
	return all, nil
}

// rootsNeeding yields the roots that may hold something under a key, oldest first.
func rootsNeeding(ctx context.Context, s store.Store, key store.KeyUse) iter.Seq2[store.Head, error] {
	return func(yield func(store.Head, error) bool) {
		for _, names := range [][]string{nil, {journal.ScheduleName}} {
			for root, err := range actors.Heads(ctx, s, store.Filter{Roots: true, Names: names}) {
				if err != nil {
					yield(root, actors.Unavailable(ctx, err))
					return
				}
				oldest := root.CreatedAt
				if root.Status == store.Scheduled {
					// Each write replaces all that is stored of a schedule.
					oldest = root.UpdatedAt
				}
				isOldEnough := key.Until.IsZero() || !oldest.After(key.Until)
				if isOldEnough && !yield(root, nil) {
					return
				}
			}
		}
	}
}

// encryptStores has the runtime reach each of its stores through its keys, if it has any.
func (s *settings) encryptStores() (err error) {
	s.keys, err = encryption.Parse(s.EncryptionKeys)
	s.Store = s.keys.Wrap(s.Store)
	s.recovery.Stores = slices.Clone(s.recovery.Stores)
	for i, other := range s.recovery.Stores {
		s.recovery.Stores[i] = s.keys.Wrap(other)
	}
	return err
}

// openToRead opens c.Store as it is, for work that needs no runtime. The caller must close it.
func (c Config) openToRead(ctx context.Context) (store.Store, error) {
	keys, err := encryption.Parse(c.EncryptionKeys)
	if err != nil {
		return nil, refusal{error: err, kind: ErrInvalid}
	}
	s := keys.Wrap(c.Store)
	_, err = openWithKeys(ctx, s, keys, store.OpenOptions{SkipMigrate: true, Logger: c.Logger})
	return s, err
}

// openWithKeys opens a store, unless it may hold something under a key that is not among these.
// It returns the keys that the store has a record of, but that nothing needs any more.
func openWithKeys(
	ctx context.Context, s store.Store, keys *encryption.Keys, options store.OpenOptions,
) (spare []store.KeyUse, err error) {
	if err := s.Open(ctx, options); err != nil {
		return nil, err
	}
	used, err := s.Keys(ctx)
	for _, key := range used {
		if err == nil && !slices.Contains(keys.IDs().Reads, key.ID) {
			err = checkNotNeeded(ctx, s, key)
			spare = append(spare, key)
		}
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", s, err), s.Close())
	}
	return spare, nil
}

func checkNotNeeded(ctx context.Context, s store.Store, key store.KeyUse) error {
	missing := &store.KeyError{Key: key.ID}
	if key.Until.IsZero() {
		return refuse(ErrInvalid, "%w", missing)
	}
	for root, err := range rootsNeeding(ctx, s, key) {
		const format = "%w. Nothing writes with it now, but %s is old enough to need it"
		return cmp.Or(err, refuse(ErrInvalid, format, missing, root.ID))
	}
	return nil
}

// joinWithKeys starts the store's host.
func (s *joinedStore) joinWithKeys(ctx context.Context) (*actors.Host, error) {
	for _, key := range s.spareKeys {
		if err := s.store.ForgetKey(ctx, key); err != nil {
			return nil, err
		}
	}
	host, err := actors.Join(ctx, s.rt.tree, s.hostConfig())
	if refused, is := errors.AsType[*store.KeyError](err); !is || refused.Peer == nil {
		return host, err
	}
	// The process that lacks the key may have been killed.
	if _, err := actors.ReapOnce(ctx, s.store); err != nil {
		return nil, err
	}
	return actors.Join(ctx, s.rt.tree, s.hostConfig())
}
