// Package slot shares out what a process has only so much of: memory, running turns, and a provider's rate limit.
// Nobody blocks on a limit. One asks a [Pool] for a [Slot], and is told when that has been granted.
package slot

import (
	"container/list"
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Pool grants slots as its rule allows. Those that must wait are granted in turn by tenant, within a tenant in turn
// by holder, and for each holder in the order in which they were asked for. It is safe for concurrent use.
type Pool struct {
	// mu may be shared with other pools. It also guards the rule, and the slots.
	mu   *sync.Mutex
	rule rule

	taken   int
	waiting atomic.Int64
	queue   queue
}

// rule says when a pool has room. Its methods are called with the pool's lock held.
type rule interface {
	// take counts a slot and reports true, if there is room for it.
	take(s *Slot) bool
	// giveBack undoes take.
	giveBack(s *Slot)
}

// Slot is one unit of a limit, or a request for one.
type Slot struct {
	pool      *Pool
	bytes     int64
	onGranted func(*Slot)
	state     atomic.Int32
	// line and place say where it waits.
	line  *line
	place *list.Element
	// trial is what a [Provider] knows of the slot.
	trial trial
}

// The states of a slot.
const (
	waits int32 = iota
	granted
	released
)

func newPool(mu *sync.Mutex, r rule) *Pool {
	return &Pool{mu: mu, rule: r}
}

// NewPool returns a pool of so many slots.
func NewPool(most int) *Pool { return newPool(&sync.Mutex{}, count(most)) }

type count int

func (most count) take(s *Slot) bool { return s.pool.taken < int(most) }
func (count) giveBack(*Slot)         {}

// Ask returns a slot that is granted now or later. Only in the second case is onGranted called.
// It is called with the pool's lock held, so it must not block or use the pool.
func (p *Pool) Ask(holder Holder, bytes int64, onGranted func(*Slot)) *Slot {
	s := &Slot{pool: p, bytes: bytes, onGranted: onGranted}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.Waiting() > 0 || !p.grant(s) {
		p.enqueue(holder, s)
	}
	return s
}

// Grant is Ask, except that onGranted is called even if the slot is granted now.
func (p *Pool) Grant(holder Holder, bytes int64, onGranted func(*Slot)) *Slot {
	s := &Slot{pool: p, bytes: bytes, onGranted: onGranted}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.enqueue(holder, s)
	p.grantWaiting()
	return s
}

// Try returns a slot that is granted, or nil if there is no room or others wait.
func (p *Pool) Try(bytes int64) *Slot {
	s := &Slot{pool: p, bytes: bytes}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.Waiting() > 0 || !p.grant(s) {
		return nil
	}
	return s
}

// Wait returns a slot once it is granted, or the error of ctx.
func (p *Pool) Wait(ctx context.Context, bytes int64) (*Slot, error) {
	if s := p.Try(bytes); s != nil {
		return s, nil
	}
	isGranted := make(chan struct{})
	s := p.Grant(Holder{}, bytes, func(*Slot) { close(isGranted) })
	select {
	case <-isGranted:
		return s, nil
	case <-ctx.Done():
		s.Release()
		return nil, ctx.Err()
	}
}

// Taken returns how many slots are granted.
func (p *Pool) Taken() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.taken
}

// Waiting returns how many slots wait to be granted.
func (p *Pool) Waiting() int { return int(p.waiting.Load()) }

func (p *Pool) grant(s *Slot) bool {
	if !p.rule.take(s) {
		return false
	}
	p.taken++
	s.state.Store(granted)
	return true
}

func (p *Pool) enqueue(holder Holder, s *Slot) {
	p.queue.add(holder, s)
	p.waiting.Add(1)
}

func (p *Pool) dequeue(s *Slot) {
	p.queue.remove(s)
	p.waiting.Add(-1)
}

// grantWaiting grants slots for as long as the next has room. None overtakes it, so a large one is not starved.
func (p *Pool) grantWaiting() {
	for p.Waiting() > 0 {
		s := p.queue.next()
		if !p.grant(s) {
			return
		}
		p.queue.endTurnOf(s)
		p.dequeue(s)
		s.onGranted(s)
	}
}

// grantAfter calls change later, with the lock held, and then grants what has room.
func (p *Pool) grantAfter(wait time.Duration, change func()) {
	time.AfterFunc(wait, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		change()
		p.grantWaiting()
	})
}

// IsGranted reports that the slot is held. It is false of nil.
func (s *Slot) IsGranted() bool { return s != nil && s.state.Load() == granted }

// IsReleased reports that the slot is neither held nor waited for. It is true of nil.
func (s *Slot) IsReleased() bool { return s == nil || s.state.Load() == released }

// Release gives the slot back, or stops waiting for it. It may be called again, and on nil.
func (s *Slot) Release() {
	if s.IsReleased() {
		return
	}
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	s.releaseLocked()
}

func (s *Slot) releaseLocked() {
	p := s.pool
	switch s.state.Swap(released) {
	case waits:
		p.dequeue(s)
	case granted:
		p.taken--
		p.rule.giveBack(s)
	}
	p.grantWaiting()
}
