package actors

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/actors/internal/lease"
	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/store"
)

// Processes returns those that were registered at the last heartbeat, this one included.
func (h *Host) Processes() []store.Process { return h.lease.Processes() }

func (h *Host) keepLease(ctx context.Context) {
	h.lease.Keep(ctx, lease.Callbacks{
		HasPeers: h.hub.NotePeers,
		Lapsed:   func() { h.broadcast(proveOwnership{}) },
		PeerGone: h.peerGone,
	})
}

// keepReaping looks for dead peers at once, and then at every heartbeat.
func (h *Host) keepReaping(ctx context.Context) {
	for {
		if h.HasLease(time.Now()) {
			foundDead, err := h.Reap(ctx)
			if err != nil {
				h.StoreFailed(ctx, "look for dead processes", err)
			}
			if foundDead {
				h.peerGone()
			}
		}
		if !pace.Sleep(ctx, h.lease.Heartbeat()) {
			return
		}
	}
}

// Reap unregisters the processes that are dead, so that their runs can be claimed, and reports whether it found any.
func (h *Host) Reap(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	dead, err := h.lease.Session().Reap(ctx)
	for _, p := range dead {
		h.config.Log.Info("a process is dead", "peer", p.ID, "host", p.Host, "pid", p.PID)
	}
	if len(dead) > 0 {
		h.hub.AnnounceGone()
		h.lookAgain()
	}
	return len(dead) > 0, err
}

// peerGone has everything that may have waited on another process look again, recovery included.
func (h *Host) peerGone() {
	h.lookAgain()
	if h.config.OnPeerGone != nil {
		h.config.OnPeerGone()
	}
}

func (h *Host) lookAgain() {
	h.waker.lookNow.Ring()
	h.hub.PollNow()
	if h.config.OnLookAgain != nil {
		h.config.OnLookAgain()
	}
}

// handoverPoll finds the runs that a peer has let go in its shutdown, where no notice tells of them.
// They would otherwise wait until that peer has left, which one slow call can put off for a minute.
type handoverPoll struct {
	// epochs holds, by UID, the roots that the last look found.
	epochs map[uuid.UUID]int64
	// nextAt is the earliest time of the next look.
	nextAt time.Time
}

// look has recovery sweep if a run was handed over since the last look. Runs
// that stay as they are, such as those behind a limit, cause no more sweeps.
func (p *handoverPoll) look(ctx context.Context, h *Host) {
	began := time.Now()
	if began.Before(p.nextAt) {
		return
	}
	epochs := map[uuid.UUID]int64{}
	anyIsNew := false
	for head, err := range Heads(ctx, h.Store, store.Filter{HandedOver: true, Names: h.config.Catalog.Names()}) {
		if err != nil {
			h.StoreFailed(ctx, "find runs that were handed over", err)
			return
		}
		epochs[head.UID] = head.Epoch
		anyIsNew = anyIsNew || p.epochs[head.UID] != head.Epoch
	}
	p.epochs = epochs
	// However many runs stay, looking takes a tenth of the time at most.
	rest := min(pace.RestAfter(began), h.lease.Heartbeat())
	p.nextAt = time.Now().Add(rest)
	if anyIsNew {
		h.peerGone()
	}
}
