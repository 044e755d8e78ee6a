package legion

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/scheduler"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/schedule"
	"github.com/legion-go/legion/store"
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
		if err == nil && agentsCompiled && s.needsTarget(each) {
			err = s.checkOwnTarget(each)
		}
		if err == nil && taken[each.Name] {
			err = errors.New("another schedule has the same name")
		}
		taken[each.Name] = true
		if err != nil {
			errs = append(errs, &scheduler.DefinitionError{Schedule: each.Name, Err: err})
		}
	}
	return errs
}

// checkSchedule returns the mistakes that would have every tick of a schedule refused, whatever its agent is.
func (s *settings) checkSchedule(of schedule.Schedule) error {
	errs := []error{of.Validate()}
	check := func(field string, err error) {
		if err != nil {
			errs = append(errs, &schedule.FieldError{Field: field, Err: err})
		}
	}
	check("tenant", checkName("tenant", of.Tenant))
	check("user", checkName("user", of.User))
	check("labels", checkLabels(of.Labels))
	switch who := identityOf(of); {
	case of.AgentID == "":
	case who.IsZero():
		check("agent_id", checkStoredID(of.AgentID, s.Limits.IDLength))
	default:
		check("agent_id", checkID(givenID(who, of.AgentID), s.Limits.IDLength))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if err := messageOf(of.Message, nil).check(s.Limits.MessageBytes); err != nil {
		return &schedule.FieldError{Field: "message", Err: err}
	}
	return nil
}

func identityOf(s schedule.Schedule) Identity { return Identity{Tenant: s.Tenant, User: s.User} }

// needsTarget is false for a short-lived command that lacks a schedule's agent, since it may only list and pause.
func (s *settings) needsTarget(of schedule.Schedule) bool {
	_, isDefined := s.ownTarget(of.Agent)
	return isDefined || !s.OnDemand
}

// checkOwnTarget returns why this configuration's agents and workflows would refuse a schedule's ticks, if they would.
func (s *settings) checkOwnTarget(of schedule.Schedule) error {
	to, isDefined := s.ownTarget(of.Agent)
	if !isDefined {
		return &schedule.FieldError{Field: "agent", Err: fmt.Errorf("no agent or workflow is named %q", of.Agent)}
	}
	_, err := to.contentOf(of)
	return err
}

// target is the agent or the workflow that a schedule's ticks go to.
type target struct {
	// name is the one that its roots are stored under.
	name string
	// definition is nil if this process lacks it.
	definition *step.Definition
}

func (s *settings) ownTarget(name string) (to target, isDefined bool) {
	if definition := s.catalog.Lookup(name); definition != nil {
		return target{name: definition.Name, definition: definition}, true
	}
	return target{name: name}, s.isLate(name)
}

// findTarget looks among the peers' definitions too, and those of a moment ago, since any process may fire a schedule.
func (rt *Runtime) findTarget(ctx context.Context, name string) (target, error) {
	if to, isDefined := rt.settings.ownTarget(name); isDefined {
		return to, nil
	}
	roster, err := actors.ReadRoster(ctx, rt.settings.Store)
	if err != nil {
		return target{}, err
	}
	for _, stored := range []string{name, journal.WorkflowName(name)} {
		if roster.Knows(stored) {
			return target{name: stored}, nil
		}
	}
	return target{}, refuse(ErrUndefined, "no process defines an agent or a workflow named %q", name)
}

// contentOf returns a schedule's message as the target takes it, or a [schedule.FieldError].
func (t target) contentOf(s schedule.Schedule) (string, error) {
	switch {
	case !journal.IsWorkflow(t.name):
		return text.Valid(s.Message), nil
	case s.AgentID != "":
		err := fmt.Errorf("%s is a workflow, which runs once for each id: leave this out", s.Agent)
		return "", &schedule.FieldError{Field: "agent_id", Err: err}
	case t.definition == nil && json.Valid([]byte(s.Message)):
		// Only a peer knows the type. It holds the run, with a reason, if the input does not fit.
		return s.Message, nil
	case t.definition == nil:
		return string(text.Marshal(s.Message)), nil
	}
	input, err := t.definition.CleanInput(s.Message)
	if err != nil {
		err = fmt.Errorf("the input of workflow %s is %w", s.Agent, err)
		return "", &schedule.FieldError{Field: "message", Err: err}
	}
	return string(input), nil
}

// resolveTick returns the stored name that a schedule's ticks go to, and their content.
func (rt *Runtime) resolveTick(ctx context.Context, of schedule.Schedule) (name, content string, err error) {
	to, err := rt.findTarget(ctx, of.Agent)
	if err != nil {
		return "", "", err
	}
	if content, err = to.contentOf(of); err != nil {
		return "", "", refusal{error: err, kind: ErrInvalid}
	}
	return to.name, content, nil
}

// sendTick stores the message of one tick.
func (rt *Runtime) sendTick(
	ctx context.Context, of schedule.Schedule, due time.Time, key string,
) (scheduler.Sent, error) {
	name, content, err := rt.resolveTick(ctx, of)
	if err != nil {
		return scheduler.Sent{}, err
	}
	// With no Digest, the key alone says that two posts are one tick, even if their content differs.
	p := store.Post{
		UID:       uuid.Must(uuid.NewV7()),
		Name:      name,
		Lane:      store.Message,
		Key:       digest("tick", key),
		MaxUnread: rt.settings.Limits.UnreadMessages,
		Claim:     !rt.settings.OnDemand,
	}
	m := &message{who: identityOf(of), labels: of.Labels}
	if of.AgentID == "" {
		p.ID = digest("tick's agent", key).String() + suffixOf(m.who)
		p.Identity = store.Identity(m.who)
		p.Labels = m.labels
	} else if err := rt.Agent(of.Agent, of.AgentID).address(ctx, &p, m); err != nil {
		return scheduler.Sent{}, explainTick(of.AgentID, err)
	}
	p.Body = text.Marshal(event.Message{
		Content:  content,
		Metadata: map[string]string{"schedule": of.Name, "scheduled_at": due.Format(time.RFC3339)},
		Trace:    rt.telemetry.Accept(ctx, of.Agent, p.ID),
	})
	posted, err := rt.postTick(ctx, p, m)
	if err != nil {
		return scheduler.Sent{}, explainTick(p.ID, explainPost(p, posted, err))
	}
	tick := schedule.Tick{Time: due, AgentID: p.ID, Turn: posted.N}
	return scheduler.Sent{Tick: tick, IsResend: posted.Duplicate}, nil
}

// postTick stores a tick whatever its tenant has spent, since nobody would send it again. Its turn is put off instead.
func (rt *Runtime) postTick(ctx context.Context, p store.Post, m *message) (store.Posted, error) {
	post := func() (store.Posted, error) {
		p.Quotas = nil
		return rt.post(ctx, p)
	}
	posted, err := post()
	if rt.readdress(&p, m, posted, err) {
		posted, err = post()
	}
	if errors.Is(err, store.ErrOtherLabels) {
		// The conversation was there before the schedule, and keeps its own.
		p.Labels = nil
		return post()
	}
	return posted, err
}

// explainTick keeps a conversation that is missing from being taken for a schedule that is.
func explainTick(id string, err error) error {
	if errors.Is(err, ErrNotFound) {
		return refuse(ErrInvalid, "there is no conversation %s, and only its identity can start it: "+
			"give the schedule that tenant and user", id)
	}
	return err
}
