package legion

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/store"
)

// stallFinder says why no process takes up a run or a delivery. It serves
// one call of the API, and asks the store what the processes define only if it has to.
type stallFinder struct {
	store store.Store
	// roster is nil until it has been read.
	roster journal.Roster
	// roots holds, by id, those that were read for their sub-agents.
	roots map[string]store.Head
}

func (rt *Runtime) newStallFinder() *stallFinder {
	return &stallFinder{store: rt.settings.Store, roots: map[string]store.Head{}}
}

func (f *stallFinder) readRoster(ctx context.Context) (roster journal.Roster, err error) {
	if f.roster == nil {
		f.roster, err = actors.ReadRoster(ctx, f.store)
	}
	return f.roster, err
}

// summaryOf returns an agent's summary, with what its own head does not say.
func (f *stallFinder) summaryOf(ctx context.Context, head store.Head) (Summary, error) {
	summary := summaryOf(head)
	if head.Parent != "" && head.Status == Running {
		root, err := f.rootOf(ctx, head)
		summary.setOwner(root)
		return summary, err
	}
	hasUnreadSignal := head.Signals > head.SignalsRead
	isDue := !head.WakeAt.IsZero() && (hasUnreadSignal || head.WakeAt.Before(time.Now()))
	if head.Parent != "" || head.Live || (head.Status != Running && !isDue) {
		return summary, nil
	}
	roster, err := f.readRoster(ctx)
	if err != nil {
		return summary, err
	}
	isMetByLiveProcess := func(need journal.Need) bool {
		need.LiveOnly = true
		return roster.Meets(head.Name, need)
	}
	needs := journal.ReadNeeds(head)
	switch {
	case !roster.Runs(head.Name) && hasUnreadSignal:
		summary.Stalled = "no live process defines " + journal.Describe(head.Name) + ", so what was sent to it waits"
	case !roster.Runs(head.Name):
		summary.Stalled = "no live process defines " + journal.Describe(head.Name)
	case len(needs) > 0 && !slices.ContainsFunc(needs, isMetByLiveProcess):
		summary.Stalled = "no live process has " + needs[0].String()
	}
	return summary, nil
}

// rootOf returns an empty head if the root has just been deleted.
func (f *stallFinder) rootOf(ctx context.Context, head store.Head) (store.Head, error) {
	if root, isRead := f.roots[head.Root]; isRead {
		return root, nil
	}
	root, err := actors.Find(ctx, f.store, head.Root)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return store.Head{}, err
	}
	f.roots[head.Root] = root
	return root, nil
}

// whyNotSent returns what [Delivery.Stalled] holds.
func (f *stallFinder) whyNotSent(ctx context.Context, d store.Delivery) (string, error) {
	if d.Status == DeliverySent || d.Status == DeliveryFailed || d.Status == DeliveryDiscarded {
		return "", nil
	}
	roster, err := f.readRoster(ctx)
	if err != nil || slices.Contains(roster.Channels(), d.Channel) {
		return "", err
	}
	return "no live process has the channel " + d.Channel, nil
}
