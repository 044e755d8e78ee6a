package recovery

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/store"
)

// report logs what became of a run. One that another process took or finished first is not news.
func (s *Sweeper) report(run *candidate, o actors.Outcome) {
	head := run.head
	log := s.Log.With("agent_id", head.ID, "agent", head.Name)
	if errors.Is(o.Err, store.ErrOwned) || errors.Is(o.Err, store.ErrCondition) || errors.Is(o.Err, store.ErrNotFound) {
		log.Debug("run no longer needs recovery", "cause", o.Err)
		s.history.count(run.sweep, "taken by another")
		return
	}
	level, outcome, cause := describe(o)
	s.history.count(run.sweep, outcome)
	s.Telemetry.Recovered(outcome)
	switch {
	case level == slog.LevelInfo:
		log.Info("recovered interrupted run", "outcome", outcome)
	case o.Panic != nil:
		log.Error("interrupted run not recovered", "outcome", outcome, "cause", cause, "stack", o.Panic.Stack)
	default:
		log.Log(s.ctx, level, "interrupted run not recovered", "outcome", outcome, "cause", cause)
	}
	if s.OnOutcome != nil {
		s.OnOutcome(head, o)
	}
}

func describe(o actors.Outcome) (level slog.Level, outcome, cause string) {
	reply := o.Reply
	doubt := slices.IndexFunc(reply.Pending, func(p agent.Pending) bool { return p.Kind == agent.WaitInDoubt })
	switch {
	case errors.Is(o.Err, actors.ErrUndefined):
		return slog.LevelWarn, "undefined", "this program does not define the agent; the run is left for one that does"
	case errors.Is(o.Err, actors.ErrClosed):
		return slog.LevelWarn, "shutdown", "the runtime is shutting down; the run is left for the next"
	case errors.Is(o.Err, actors.ErrElsewhere):
		return slog.LevelWarn, "lost", o.Err.Error()
	case o.Err != nil:
		return slog.LevelError, "error", o.Err.Error()
	case reply.Outcome == event.Failed || reply.Outcome == event.Abandoned:
		return slog.LevelError, "failed", reply.Reason
	case reply.Outcome == event.Cancelled:
		return slog.LevelWarn, "cancelled", "a cancel was waiting for it"
	case !reply.RetryAt.IsZero():
		return slog.LevelWarn, "deferred", fmt.Sprintf("until %s: %s", reply.RetryAt.Format(time.RFC3339), reply.Reason)
	case doubt >= 0:
		p := reply.Pending[doubt]
		return slog.LevelWarn, "in_doubt", fmt.Sprintf("the call of %s may have taken effect: settle request %s with `legion resolve`", p.Tool, p.ID)
	case len(reply.Pending) > 0:
		return slog.LevelInfo, "waiting", ""
	default:
		return slog.LevelInfo, "finished", ""
	}
}
