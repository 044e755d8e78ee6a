package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

// noticeBuffer bounds the notices that a session has not read.
const noticeBuffer = 1024

var errSessionClosed = errors.New("the session is closed")

type session struct {
	store   *Store
	process store.Process
	notices chan store.Notice
}

// Join implements [store.Store]. The process is alive until its session is
// closed, or its lease ends and a peer reaps it.
func (s *Store) Join(ctx context.Context, p store.Process) (joined store.Session, err error) {
	err = s.locked(ctx, func(now time.Time) error {
		if s.sessions[p.ID] != nil {
			return fmt.Errorf("join as process %s: %w", p.ID, store.ErrExists)
		}
		if err := s.admitKeys(p.Keys, now); err != nil {
			return err
		}
		p.StartedAt = now
		n := &session{store: s, process: p, notices: make(chan store.Notice, noticeBuffer)}
		n.register(now)
		s.sessions[p.ID] = n
		joined = n
		return nil
	})
	return joined, err
}

func (s *Store) registered(process uuid.UUID) bool {
	_, ok := s.processes[process]
	return ok
}

func (s *Store) listProcesses() []store.Process {
	return slices.SortedFunc(maps.Values(s.processes), func(a, b store.Process) int { return compareIDs(a.ID, b.ID) })
}

// notify sends a notice to every session but from. A buffer's last place is
// kept for a gap, so a notice is dropped only while a gap is still to be read.
func (s *Store) notify(from *session, notice store.Notice) {
	for _, n := range s.sessions {
		switch free := noticeBuffer - len(n.notices); {
		case n == from:
		case free > 1:
			n.notices <- notice
		case free == 1:
			n.notices <- store.Notice{Kind: store.NoticeGap}
		}
	}
}

func (n *session) register(now time.Time) {
	p := n.process
	p.ExpiresAt = now.Add(p.Lease)
	n.store.processes[p.ID] = p
}

// locked is Store.locked for a session that is still open.
func (n *session) locked(ctx context.Context, f func(now time.Time)) error {
	return n.store.locked(ctx, func(now time.Time) error {
		if n.store.sessions[n.process.ID] != n {
			return errSessionClosed
		}
		f(now)
		return nil
	})
}

func (n *session) Renew(ctx context.Context, definitions []byte) (r store.Renewal, err error) {
	var refusal error
	err = n.locked(ctx, func(now time.Time) {
		refusal = n.store.admitKeys(n.process.Keys, now)
		if refusal != nil {
			return
		}
		r.Now = now
		r.Reaped = !n.store.registered(n.process.ID)
		n.register(now)
		r.Processes = n.store.listProcesses()
		r.Previous = n.store.definitions[n.process.ID].RenewedAt
		if definitions != nil {
			n.store.define(n.process.ID, definitions, now)
		}
	})
	return r, cmp.Or(err, refusal)
}

func (n *session) Reap(ctx context.Context) (dead []store.Process, err error) {
	err = n.locked(ctx, func(now time.Time) {
		for _, p := range n.store.listProcesses() {
			if p.ID != n.process.ID && !p.ExpiresAt.After(now) {
				delete(n.store.processes, p.ID)
				n.store.recordDeath(p, now)
				dead = append(dead, p)
			}
		}
	})
	return dead, err
}

func (s *Store) recordDeath(p store.Process, now time.Time) {
	earlier := slices.DeleteFunc(s.deaths, func(d store.Death) bool { return d.ID == p.ID })
	earlier = earlier[:min(len(earlier), store.DeathsKept-1)]
	s.deaths = slices.Insert(earlier, 0, store.Death{Process: p, ReapedAt: now})
}

// Deaths implements [store.Store].
func (s *Store) Deaths(ctx context.Context) (deaths []store.Death, err error) {
	err = s.locked(ctx, func(time.Time) error {
		deaths = slices.Clone(s.deaths)
		return nil
	})
	return deaths, err
}

func (n *session) Notices() <-chan store.Notice { return n.notices }

func (n *session) Publish(ctx context.Context, notices []store.Notice) error {
	return n.locked(ctx, func(time.Time) {
		for _, notice := range notices {
			n.store.notify(n, notice)
		}
	})
}

func (n *session) Close(context.Context) error {
	s := n.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions[n.process.ID] == n {
		delete(s.sessions, n.process.ID)
		delete(s.processes, n.process.ID)
	}
	return nil
}
