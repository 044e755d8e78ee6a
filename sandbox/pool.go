package sandbox

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/legion-go/legion/agent"
)

var errIdle = errors.New("the worker was idle")

// assignWorker finds a worker for a script that is about to begin, and gives the
// script its id. The caller must call leave when it is done with the worker.
func (s *Sandbox) assignWorker(snippet *agent.Snippet) (*process, uint64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := context.Cause(s.ctx); err != nil {
		return nil, 0, err
	}
	var p *process
	if q := &s.quarantine; q.holds(snippet) {
		if q.worker == nil || q.worker.dead() {
			q.worker = s.spawn()
			q.worker.slot = make(chan struct{}, 1)
		}
		p = q.worker
	} else {
		p = s.leastBusy()
	}
	p.scripts++
	p.idle.Stop()
	s.lastScript++
	return p, s.lastScript, nil
}

// leastBusy starts a worker only if all are running code at this moment.
// Scripts that wait for their calls do not count.
func (s *Sandbox) leastBusy() *process {
	s.workers = slices.DeleteFunc(s.workers, (*process).dead)
	if len(s.workers) > 0 {
		p := slices.MinFunc(s.workers, func(a, b *process) int { return cmp.Compare(a.busy(), b.busy()) })
		if p.busy() == 0 || len(s.workers) >= s.maxWorkers {
			return p
		}
	}
	p := s.spawn()
	s.workers = append(s.workers, p)
	return p
}

func (s *Sandbox) spawn() *process {
	p := newProcess(s.ctx)
	p.idle = time.AfterFunc(s.idleTimeout, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if p.scripts == 0 {
			p.kill(errIdle)
		}
	})
	s.running.Go(func() {
		p.run(s.program)
		p.idle.Stop()
	})
	return p
}

func (s *Sandbox) leave(p *process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.scripts--
	if p.scripts == 0 && !p.dead() {
		p.idle.Reset(s.idleTimeout)
	}
}
