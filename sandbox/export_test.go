package sandbox

import (
	"context"
	"time"

	"github.com/legion-go/legion/agent"
)

// Running counts the scripts whose Advance has been sent to a worker and not answered.
func (s *Sandbox) Running() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := 0
	for _, p := range s.workers {
		n += p.busy()
	}
	return n
}

// InMemory counts the scripts that have a VM in a worker.
func (s *Sandbox) InMemory() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := 0
	for _, p := range s.workers {
		n += p.scripts
	}
	return n
}

// Waiting counts the scripts that wait for room.
func (s *Sandbox) Waiting() int {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	return s.budget.queue.Len()
}

// Program makes the workers run another program than this one.
func Program(path string) Option {
	return func(s *Sandbox) { s.program = func() (string, error) { return path, nil } }
}

// Spent returns where a script keeps the running time that it has used.
func Spent(s agent.Script) *time.Duration { return &s.(*script).spent }

// Replay brings back a script that was dropped, and runs it no further.
func Replay(ctx context.Context, s agent.Script) error { return s.(*script).replay(ctx) }

// History returns the settlements that a script keeps for a replay.
func History(s agent.Script) []agent.Settlement { return s.(*script).history }
