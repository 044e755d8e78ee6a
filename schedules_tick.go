package legion

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/scheduler"
	"github.com/legion-go/legion/schedule"
)

func (rt *Runtime) schedulerConfig() scheduler.Config {
	return scheduler.Config{
		Store:     rt.settings.Store,
		Host:      rt.host,
		Schedules: rt.settings.Schedules,
		Send:      rt.sendTick,
		Recovers:  rt.settings.sweeps,
		Log:       rt.settings.Logger,
		Trouble:   rt.trouble,
	}
}

// checkSchedules returns the mistakes in [Config.Schedules]. If the agents did not compile, it cannot look for theirs.
func (s *settings) checkSchedules(agentsCompiled bool) (errs []error) {
	taken := map[string]bool{}
	for _, each := range s.Schedules {
		err := s.checkSchedule(each)
		switch {
		case err != nil:
		case taken[each.Name]:
			err = errors.New("another schedule has the same name")
		case agentsCompiled && !s.OnDemand && !s.definesTarget(each.Agent):
			// A short-lived command may list and pause schedules without their agents.
			err = &schedule.FieldError{Field: "agent", Err: fmt.Errorf("no agent or workflow is named %q", each.Agent)}
		}
		taken[each.Name] = true
		if err != nil {
			errs = append(errs, &scheduler.DefinitionError{Schedule: each.Name, Err: err})
		}
	}
	return errs
}

// checkSchedule returns the mistakes that would have every tick of a schedule refused.
func (s *settings) checkSchedule(of schedule.Schedule) error {
	errs := []error{of.Validate()}
	if of.AgentID != "" {
		if err := checkID(of.AgentID, s.Limits.IDLength); err != nil {
			errs = append(errs, &schedule.FieldError{Field: "agent_id", Err: err})
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if err := tickMessage(of, time.Now(), "").check(s.Limits.MessageBytes); err != nil {
		return &schedule.FieldError{Field: "message", Err: err}
	}
	return nil
}

func (s *settings) definesTarget(name string) bool {
	return s.catalog.Get(name) != nil || s.isLate(name)
}

// findTarget returns the name under which the roots of a schedule's agent are stored. Any
// process may fire a schedule, so it is enough that a peer defines the agent, or did a moment ago.
func (rt *Runtime) findTarget(ctx context.Context, of schedule.Schedule) (string, error) {
	if rt.settings.definesTarget(of.Agent) {
		return of.Agent, nil
	}
	roster, err := actors.ReadRoster(ctx, rt.settings.Store)
	if err != nil {
		return "", err
	}
	if roster.Meets(of.Agent, journal.Need{Agent: of.Agent}) {
		return of.Agent, nil
	}
	return "", refuse(ErrUndefined, "no process defines an agent or a workflow named %q", of.Agent)
}

func tickMessage(of schedule.Schedule, due time.Time, key string) *message {
	metadata := map[string]string{"schedule": of.Name, "scheduled_at": due.Format(time.RFC3339)}
	return &message{Message: event.Message{Content: of.Message, Metadata: metadata}, key: key}
}

// sendTick stores the message of one tick.
func (rt *Runtime) sendTick(
	ctx context.Context, of schedule.Schedule, due time.Time, key string,
) (schedule.Tick, error) {
	name, err := rt.findTarget(ctx, of)
	if err != nil {
		return schedule.Tick{}, err
	}
	to := Handle{rt: rt, name: name, id: of.AgentID, fresh: of.AgentID == ""}
	p, err := to.postOf(ctx, tickMessage(of, due, key))
	if err != nil {
		return schedule.Tick{}, err
	}
	// The key alone says that two posts are one tick, even if the message has changed in between.
	p.Digest = uuid.Nil
	p.Claim = !rt.settings.OnDemand
	posted, err := rt.post(ctx, p)
	if err != nil {
		return schedule.Tick{}, explainPost(p, posted, err)
	}
	return schedule.Tick{Time: due, AgentID: p.ID, Turn: posted.N}, nil
}
