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
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

// report logs and counts what became of a run.
func (s *Sweeper) report(run *interruptedRun, o actors.Outcome) {
	name, _ := journal.SplitName(run.head.Name)
	log := s.config.Log.With("agent_id", run.head.ID, "agent", name)
	if wasTakenByAnother(o.Err) {
		log.Debug("run no longer needs recovery", "cause", o.Err)
		s.history.count(run.foundBy, "taken by another")
		return
	}
	d := describeReply(o.Reply)
	if o.Err != nil {
		d = describeError(o.Err)
	}
	s.history.count(run.foundBy, d.outcome)
	s.config.Telemetry.Recovered(d.outcome)
	switch {
	case d.level == slog.LevelInfo:
		log.Info("recovered interrupted run", "outcome", d.outcome)
	case o.Panic != nil:
		log.Error("interrupted run not recovered", "outcome", d.outcome, "cause", d.cause, "stack", o.Panic.Stack)
	default:
		log.Log(s.ctx, d.level, "interrupted run not recovered", "outcome", d.outcome, "cause", d.cause)
	}
	if s.config.OnOutcome != nil {
		s.config.OnOutcome(run.head, o)
	}
}

// wasTakenByAnother reports that a claim failed because someone else had taken, finished or deleted the run.
func wasTakenByAnother(err error) bool {
	return errors.Is(err, store.ErrOwned) || errors.Is(err, store.ErrCondition) || errors.Is(err, store.ErrNotFound)
}

// description is an outcome as the log and the metrics have it.
type description struct {
	level   slog.Level
	outcome string
	cause   string
}

func good(outcome string) description { return description{level: slog.LevelInfo, outcome: outcome} }

func warning(outcome, cause string) description {
	return description{level: slog.LevelWarn, outcome: outcome, cause: cause}
}

func bad(outcome, cause string) description {
	return description{level: slog.LevelError, outcome: outcome, cause: cause}
}

func describeError(err error) description {
	switch {
	case errors.Is(err, actors.ErrUndefined):
		return warning("undefined", "this program does not define the agent; the run is left for one that does")
	case errors.Is(err, actors.ErrClosed):
		return warning("shutdown", "the runtime is shutting down; the run is left for the next")
	case errors.Is(err, actors.ErrStranded):
		return warning("stranded", err.Error())
	case errors.Is(err, actors.ErrQueued):
		return good("queued")
	case errors.Is(err, actors.ErrElsewhere):
		return warning("lost", err.Error())
	default:
		return bad("error", err.Error())
	}
}

func describeReply(reply step.Reply) description {
	firstInDoubt := slices.IndexFunc(reply.Pending, func(p agent.Pending) bool { return p.Kind == agent.WaitInDoubt })
	switch {
	case reply.IsUndone:
		return good("finished")
	case reply.IsHeld:
		return warning("deferred", "a workflow is held: its last_error says why")
	case reply.Outcome == event.Failed || reply.Outcome == event.Abandoned:
		return bad("failed", reply.Reason)
	case reply.Outcome == event.Cancelled:
		return warning("cancelled", "a cancel was waiting for it")
	case !reply.RetryAt.IsZero():
		return warning("deferred", fmt.Sprintf("until %s: %s", reply.RetryAt.Format(time.RFC3339), reply.Reason))
	case firstInDoubt >= 0:
		const format = "the call of %s may have taken effect: settle request %s with `legion resolve`"
		request := reply.Pending[firstInDoubt]
		return warning("in_doubt", fmt.Sprintf(format, request.Tool, request.ID))
	case len(reply.Pending) > 0:
		return good("waiting")
	default:
		return good("finished")
	}
}
