package actors

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

// version is enough of a head to tell that it has changed.
type version struct {
	uid                uuid.UUID
	seq, epoch, writes int64
	live, polled       bool
}

// poll finds the changes that no notice told of: all of them where the store
// cannot notify, and otherwise those of a process that died before it could.
func (b *hub) poll(ctx context.Context) {
	period := b.host.Lease
	if !b.notifies {
		period = fastPoll
	}
	for wait := period; ; {
		select {
		case <-ctx.Done():
			return
		case <-b.pollBell:
		case <-time.After(wait):
		}
		began := time.Now()
		b.mu.Lock()
		ids := slices.Collect(maps.Keys(b.topics))
		b.mu.Unlock()
		for page := range slices.Chunk(ids, pageSize) {
			b.pollPage(ctx, page)
		}
		// However many subscribers there are, polling takes a tenth of the time at most.
		wait = max(period, min(9*time.Since(began), b.host.Lease))
	}
}

func (b *hub) pollPage(ctx context.Context, ids []string) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	heads, err := b.host.Store.List(ctx, store.Filter{IDs: ids})
	if err != nil {
		return
	}
	found := make(map[string]version, len(heads))
	for _, h := range heads {
		found[h.ID] = version{h.UID, h.Seq, h.Epoch, h.Writes, h.Live, true}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, id := range ids {
		now := found[id]
		now.polled = true
		if t := b.topics[id]; t != nil && t.polled != now {
			t.polled = now
			b.ring(id)
		}
	}
}
