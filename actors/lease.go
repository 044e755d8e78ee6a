package actors

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/store"
)

// heartbeats is how often a lease is renewed within its length.
const heartbeats = 5

// lease keeps the process registered, tracks the store's clock, and notices peers that are gone.
type lease struct {
	host    *Host
	process store.Process
	session store.Session
	// peers belongs to the goroutine that renews.
	peers map[uuid.UUID]bool

	mu sync.Mutex
	// The lease has been held without a break from since, and is good until until.
	since, until time.Time
	// offset is the store's clock less this machine's.
	offset    time.Duration
	processes []store.Process
}

func newLease(ctx context.Context, h *Host) (*lease, error) {
	name, _ := os.Hostname() // Only a label.
	l := &lease{host: h, process: store.Process{ID: uuid.New(), Host: name, PID: os.Getpid(), Lease: h.Lease}}
	var err error
	if l.session, err = h.Store.Join(ctx, l.process); err != nil {
		return nil, err
	}
	if _, err := l.renew(ctx); err != nil {
		return nil, errors.Join(err, l.session.Close(ctx))
	}
	return l, nil
}

func (l *lease) now() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Now().Add(l.offset)
}

func (l *lease) heldSince(t time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !l.since.After(t) && time.Now().Before(l.until)
}

// renewal is what changed since the renewal before.
type renewal struct{ lapsed, peerGone bool }

func (l *lease) renew(ctx context.Context) (renewal, error) {
	ctx, cancel := context.WithTimeout(ctx, max(l.process.Lease/2, time.Second))
	defer cancel()
	sent := time.Now()
	answer, err := l.session.Renew(ctx)
	if isOtherFormat(err) {
		l.giveUp()
	}
	if err != nil {
		return renewal{}, err
	}
	received := time.Now()

	l.mu.Lock()
	r := renewal{lapsed: answer.Reaped || !received.Before(l.until)}
	if r.lapsed {
		l.since = received
	}
	l.until, l.processes = sent.Add(l.process.Lease), answer.Processes
	// The store read its clock between sent and received: move the estimate no more than that demands.
	l.offset = min(max(l.offset, answer.Now.Sub(received)), answer.Now.Sub(sent))
	l.mu.Unlock()

	peers := make(map[uuid.UUID]bool, len(answer.Processes))
	for _, p := range answer.Processes {
		peers[p.ID] = true
		delete(l.peers, p.ID)
	}
	r.peerGone, l.peers = len(l.peers) > 0, peers
	return r, nil
}

// isOtherFormat reports that the store's format is no longer the one that this program writes.
func isOtherFormat(err error) bool {
	_, is := errors.AsType[*store.SchemaError](err)
	return is
}

// giveUp ends the lease now, so that no step starts until a renewal succeeds.
func (l *lease) giveUp() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.until = time.Time{}
}

// reportFailure logs why a renewal failed, unless the one before it failed in the same way.
func (l *lease) reportFailure(err, previous error) {
	h := l.host
	switch {
	case previous != nil && isOtherFormat(previous) == isOtherFormat(err):
	case isOtherFormat(err):
		h.Log.Error("the store's format has changed; this process starts no more steps",
			"store", h.Store.String(), "error", err)
	default:
		h.Log.Warn("cannot renew the lease; steps wait until the store is back",
			"store", h.Store.String(), "error", err)
	}
}

// keep renews the lease for as long as the host runs.
func (l *lease) keep(ctx context.Context) {
	h, beat := l.host, l.process.Lease/heartbeats
	failures := 0
	var lastFailure error
	for wait := beat; ; {
		if len(l.peers) > 1 {
			h.hub.hasCompany()
		}
		if !pace.Sleep(ctx, wait) {
			return
		}
		r, err := l.renew(ctx)
		if err != nil {
			if ctx.Err() == nil {
				l.reportFailure(err, lastFailure)
			}
			failures++
			lastFailure = err
			wait = min(pace.Backoff(failures), beat)
			continue
		}
		if failures > 0 || r.lapsed {
			h.Log.Info("lease renewed", "store", h.Store.String(), "lapsed", r.lapsed)
		}
		if r.lapsed {
			h.broadcast(verify{})
		}
		if r.peerGone || failures > 0 {
			h.peerGone()
		}
		wait, failures, lastFailure = beat, 0, nil
	}
}

// watchPeers looks for dead peers at once, and then with every heartbeat.
func (l *lease) watchPeers(ctx context.Context) {
	for {
		if l.heldSince(time.Now()) {
			// A failure is the store's, which keep reports.
			if dead, _ := l.host.Reap(ctx); dead {
				l.host.peerGone()
			}
		}
		if !pace.Sleep(ctx, l.process.Lease/heartbeats) {
			return
		}
	}
}

// Reap unregisters the processes that are dead, so that their runs can be
// claimed, and reports whether it found any.
func (h *Host) Reap(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	dead, err := h.lease.session.Reap(ctx)
	for _, p := range dead {
		h.Log.Info("a process is dead", "peer", p.ID, "host", p.Host, "pid", p.PID)
	}
	if len(dead) > 0 {
		h.hub.announce(store.Notice{Kind: noticeGone})
		h.lookAgain()
	}
	return len(dead) > 0, err
}

// peerGone has everything that may have waited on another process look again.
func (h *Host) peerGone() {
	h.lookAgain()
	if h.OnPeerGone != nil {
		h.OnPeerGone()
	}
}

func (h *Host) lookAgain() {
	h.waker.bell.Ring()
	h.hub.pollBell.Ring()
}

// leave sends the last notices and unregisters. Peers hear first that the
// process is going, so that they take up what it let go without waiting.
func (l *lease) leave(ctx context.Context, notices []store.Notice) error {
	// Notices are hints: without them, peers find out at their next heartbeat.
	_ = l.session.Publish(ctx, append(notices, store.Notice{Kind: noticeGone}))
	return l.session.Close(ctx)
}
