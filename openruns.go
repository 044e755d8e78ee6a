package legion

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/replay"
	"github.com/legion-go/legion/internal/scheduler"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

// OpenRunCheck is what a configuration would do to one run that has work left.
type OpenRunCheck struct {
	// AgentID is "schedule/NAME" for a schedule that was added at run time.
	AgentID string `json:"agent_id"`
	// Agent is the name of its definition. It is empty if only a delivery is left.
	Agent string `json:"agent,omitempty"`
	// Strands lists the work that could not go on, such as an open call of a tool that is gone,
	// or a workflow whose code no longer fits its journal.
	Strands []string `json:"strands,omitempty"`
	// Changes lists how its instructions, model and tools would differ from those behind its last reply.
	Changes []string `json:"changes,omitempty"`
}

// CheckOpenRuns returns the runs in c.Store that c would strand or change, oldest first. Call it before a deploy,
// with the new configuration. It only reads, runs no tool or step, and passes over the runs of a [LateAgent].
// A store that is not at this version's format gives a [store.SchemaError].
func (c Config) CheckOpenRuns(ctx context.Context) (checks []OpenRunCheck, err error) {
	s, err := c.resolve()
	if err != nil {
		return nil, err
	}
	if s.Store, err = c.openToRead(ctx); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Store.Close()) }()

	heads, err := openRoots(ctx, s.Store, nil)
	if err != nil {
		return nil, err
	}
	for _, head := range heads {
		check, err := s.checkOpenRun(ctx, head)
		if err != nil {
			return nil, err
		}
		if len(check.Strands)+len(check.Changes) > 0 {
			checks = append(checks, check)
		}
	}
	ofSchedules, err := s.checkAddedSchedules(ctx)
	if err != nil {
		return nil, err
	}
	return s.checkOpenDeliveries(ctx, append(checks, ofSchedules...))
}

// checkAddedSchedules finds the schedules that were added at run time, and whose ticks would be refused.
func (s *settings) checkAddedSchedules(ctx context.Context) (checks []OpenRunCheck, err error) {
	added, err := scheduler.AddedAtRunTime(ctx, s.Store)
	for _, each := range added {
		if refusal := s.checkOwnTarget(each); refusal != nil {
			checks = append(checks, OpenRunCheck{
				AgentID: scheduler.RootID(each.Name),
				Agent:   each.Agent,
				Strands: []string{"the schedule's ticks would be refused: " + refusal.Error()},
			})
		}
	}
	return checks, err
}

// openRoots returns the roots that are not idle, or have something unread, oldest first.
// If there are names, it returns only the roots that have one of them.
func openRoots(ctx context.Context, s store.Store, names []string) ([]store.Head, error) {
	var heads []store.Head
	// A run can change its status between two lists. Those that run are listed twice, so that none slips through.
	for _, filter := range []store.Filter{
		{Roots: true, Status: Running},
		{Roots: true, Status: Waiting},
		{Roots: true, Status: Failed},
		{Roots: true, Status: Running},
		{Due: true},
	} {
		filter.Names = names
		for head, err := range actors.Heads(ctx, s, filter) {
			if err != nil {
				return nil, actors.Unavailable(ctx, err)
			}
			heads = append(heads, head)
		}
	}
	slices.SortFunc(heads, func(a, b store.Head) int { return slices.Compare(a.UID[:], b.UID[:]) })
	return slices.CompactFunc(heads, func(a, b store.Head) bool { return a.UID == b.UID }), nil
}

func (s *settings) checkOpenRun(ctx context.Context, head store.Head) (OpenRunCheck, error) {
	check := OpenRunCheck{AgentID: head.ID}
	check.Agent, _ = journal.SplitName(head.Name)
	definition := s.catalog.Get(head.Name)
	if definition == nil {
		if !s.isLate(head.Name) {
			check.Strands = []string{journal.Describe(head.Name) + " is not defined"}
		}
		return check, nil
	}
	loaded, err := actors.LoadOne(ctx, s.Store, store.Load{ID: head.ID, Journals: true})
	if errors.Is(err, store.ErrNotFound) {
		return check, nil
	} else if err != nil {
		return check, err
	}
	run, err := step.Load(definition, loaded)
	if err != nil {
		check.Strands = []string{err.Error()}
		return check, nil //nolint:nilerr // A journal that cannot be loaded is a finding.
	}
	outlook := run.Outlook()
	check.Strands = outlook.Losses
	check.Changes = outlook.Changes
	for _, open := range outlook.Workflows {
		difference, err := replay.Workflow(ctx, open.RecordedWorkflow)
		if err != nil {
			return check, err
		}
		if difference != nil && !slices.Contains(check.Strands, open.Prefix+difference.Summary) {
			check.Strands = append(check.Strands, open.Prefix+difference.Summary)
		}
	}
	return check, nil
}

// checkOpenDeliveries adds to checks the deliveries that wait for a channel which the configuration lacks.
func (s *settings) checkOpenDeliveries(ctx context.Context, checks []OpenRunCheck) ([]OpenRunCheck, error) {
	indexOf := map[string]int{}
	for i, check := range checks {
		indexOf[check.AgentID] = i
	}
	filter := store.DeliveryFilter{Open: true, ExceptChannels: s.agentSetting.Channels, Limit: defaultPageSize}
	for {
		page, err := s.Store.Deliveries(ctx, filter)
		if err != nil {
			return nil, actors.Unavailable(ctx, err)
		}
		for _, d := range page {
			if _, isListed := indexOf[d.AgentID]; !isListed {
				indexOf[d.AgentID] = len(checks)
				checks = append(checks, OpenRunCheck{AgentID: d.AgentID})
			}
			check := &checks[indexOf[d.AgentID]]
			loss := fmt.Sprintf("a delivery waits for the channel %s, which is not defined", d.Channel)
			if !slices.Contains(check.Strands, loss) {
				check.Strands = append(check.Strands, loss)
			}
			filter.Before = d.N
		}
		if len(page) < filter.Limit {
			return checks, nil
		}
	}
}
