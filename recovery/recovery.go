package recovery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/google/uuid"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/store"
)

// recoveryActor is the temporary Recovery actor.
type recoveryActor struct {
	*Sweeper
	self   *actor.PID
	sweeps int
	// listing marks the sources that are being read; again, those to read once more afterwards.
	listing, again []bool
	errs           []error

	// taken holds the runs that are queued or running.
	taken           map[uuid.UUID]bool
	queue, suspects []*candidate
	running         int
	// onTrial is the one suspect that is started, since more would only take up places while they wait for it.
	onTrial *candidate
}

// candidate is an interrupted run.
type candidate struct {
	host *actors.Host
	head store.Head
	// sweep is the one that found it.
	sweep *Record
}

// The Recovery actor's messages.
type (
	listed struct {
		source int
		host   *actors.Host
		heads  []store.Head
		err    error
	}
	progressed struct{ run *candidate }
	ended      struct {
		run     *candidate
		outcome actors.Outcome
	}
)

func newRecovery(s *Sweeper) *recoveryActor {
	return &recoveryActor{Sweeper: s, listing: make([]bool, len(s.Sources)), again: make([]bool, len(s.Sources)), taken: map[uuid.UUID]bool{}}
}

func (r *recoveryActor) Receive(ctx actor.Context) {
	defer panics.KeepStack()
	switch m := ctx.Message().(type) {
	case sweep:
		r.self = ctx.Self()
		r.sweeps++
		for i := range r.Sources {
			r.list(i)
		}
	case listed:
		r.enqueue(m)
	case progressed:
		r.acquit(m.run)
	case ended:
		r.end(m.run, m.outcome)
	default:
		return
	}
	r.startRuns()
	if len(r.taken) == 0 && !slices.Contains(r.listing, true) {
		ctx.Request(ctx.Parent(), finished{r.sweeps, errors.Join(r.errs...)})
	}
}

// list reads one source on a goroutine of its own, so that a slow store holds up no other.
func (r *recoveryActor) list(source int) {
	if r.again[source] = r.listing[source]; r.again[source] {
		return
	}
	r.listing[source] = true
	ctx, tree, self, open := r.ctx, r.tree, r.self, r.Sources[source].Host
	go func() {
		result := listed{source: source}
		result.err = panics.Try(func() (err error) {
			if result.host, err = open(ctx); err == nil {
				result.heads, err = interrupted(ctx, result.host)
			}
			return err
		})
		tree.Send(self, result)
	}()
}

func interrupted(ctx context.Context, h *actors.Host) (heads []store.Head, err error) {
	if _, err := h.Reap(ctx); err != nil {
		return nil, err
	}
	for head, err := range actors.Heads(ctx, h.Store, store.Filter{Roots: true, Status: store.Running, Unowned: true, Awake: true}) {
		if err != nil {
			return heads, err
		}
		heads = append(heads, head)
	}
	return heads, nil
}

func (r *recoveryActor) enqueue(m listed) {
	name := r.Sources[m.source].Name
	record := &Record{At: time.Now().UTC(), Store: name, Outcomes: map[string]int{}}
	if m.err != nil && r.ctx.Err() == nil && !errors.Is(m.err, actors.ErrClosed) {
		r.Log.Error("cannot look for interrupted runs; a later sweep tries again", "store", name, "error", m.err)
		record.Error = m.err.Error()
		r.errs = append(r.errs[:min(len(r.errs), len(r.Sources))], fmt.Errorf("%s: %w", name, m.err))
	}
	undefined := map[uuid.UUID]bool{}
	for _, head := range m.heads {
		run := &candidate{m.host, head, record}
		switch {
		case m.host.Catalog.Get(head.Name) == nil:
			if undefined[head.UID] = true; !r.undefined[m.source][head.UID] {
				r.report(run, actors.Outcome{Err: actors.ErrUndefined})
			}
			continue
		case r.taken[head.UID]:
			continue
		case m.host.Suspect(head):
			r.suspects = append(r.suspects, run)
		default:
			r.queue = append(r.queue, run)
		}
		r.taken[head.UID] = true
		record.Found++
	}
	r.history.add(record)
	if m.err == nil {
		r.undefined[m.source] = undefined
	}
	if record.Found > 0 {
		r.Log.Info(fmt.Sprintf("resuming %d interrupted run(s)", record.Found), "store", name)
	}
	if r.listing[m.source] = false; r.again[m.source] {
		r.list(m.source)
	}
}

func (r *recoveryActor) startRuns() {
	for r.running < r.ConcurrentRequestLimit {
		var run *candidate
		switch {
		case len(r.queue) > 0:
			run, r.queue = r.queue[0], r.queue[1:]
		case len(r.suspects) > 0 && r.onTrial == nil:
			run, r.suspects = r.suspects[0], r.suspects[1:]
			r.onTrial = run
		default:
			return
		}
		r.running++
		tree, self := r.tree, r.self
		run.host.Drive(actors.Drive{Head: run.head, When: store.IfInterrupted,
			Done:     func(o actors.Outcome) { tree.Send(self, ended{run, o}) },
			Progress: func() { tree.Send(self, progressed{run}) }})
	}
}

func (r *recoveryActor) acquit(run *candidate) {
	if r.onTrial == run {
		r.onTrial = nil
	}
}

func (r *recoveryActor) end(run *candidate, outcome actors.Outcome) {
	r.running--
	r.acquit(run)
	delete(r.taken, run.head.UID)
	r.report(run, outcome)
	if errors.Is(outcome.Err, actors.ErrClosed) {
		for _, left := range slices.Concat(r.queue, r.suspects) {
			delete(r.taken, left.head.UID)
		}
		r.queue, r.suspects = nil, nil
	}
}
