package scheduler

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/schedule"
	"github.com/legion-go/legion/store"
)

// nextShown is how many ticks a status lists.
const nextShown = 5

// List returns every schedule by name, with those of the configuration that no process has stored yet. It only reads.
func (s *Scheduler) List(ctx context.Context) ([]schedule.Status, error) {
	// A root is running while it is held. The others are listed on both sides of those, so that none slips through.
	resting := store.Filter{Roots: true, Status: store.Scheduled}
	roots, err := s.findAll(ctx, resting, store.Filter{Roots: true, Status: store.Running}, resting)
	if err != nil {
		return nil, err
	}
	roster, err := actors.ReadRoster(ctx, s.config.Store)
	if err != nil {
		return nil, err
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(roots)), maps.Keys(s.configured))
	slices.Sort(names)
	list := []schedule.Status{}
	for _, name := range slices.Compact(names) {
		list = append(list, s.statusOf(name, roots[name], roster))
	}
	return list, nil
}

// Get returns one of the schedules that [Scheduler.List] does.
func (s *Scheduler) Get(ctx context.Context, name string) (schedule.Status, error) {
	root, err := s.find(ctx, name)
	_, isConfigured := s.configured[name]
	isNotStoredYet := isConfigured && errors.Is(err, store.ErrNotFound)
	if err != nil && !isNotStoredYet {
		return schedule.Status{}, err
	}
	roster, err := actors.ReadRoster(ctx, s.config.Store)
	if err != nil {
		return schedule.Status{}, err
	}
	return s.statusOf(name, root, roster), nil
}

// asShown returns a record as it will be once this process's configuration has had its turn.
func (s *Scheduler) asShown(r record, roster journal.Roster) record {
	own, isConfigured := s.configured[r.Schedule.Name]
	if isConfigured && r.Origin == fromConfig && !roster.HasSchedule(own.Name, digestOf(r.Schedule)) {
		r.define(own, fromConfig, time.Now())
	}
	return r
}

// statusOf takes an empty root for a schedule of the configuration that is not stored yet.
func (s *Scheduler) statusOf(name string, root store.Head, roster journal.Roster) schedule.Status {
	now := time.Now()
	own, isConfigured := s.configured[name]
	r, err := readRecord(root)
	switch {
	case root.ID == "":
		r.define(own, fromConfig, now)
	case err != nil:
		unreadable := schedule.Progress{State: schedule.Dormant, Next: []time.Time{}, LastError: err.Error()}
		return schedule.Status{Schedule: schedule.Schedule{Name: name}, Progress: unreadable}
	}
	r = s.asShown(r, roster)
	p := schedule.Progress{
		State:      r.state(roster),
		FromConfig: r.Origin == fromConfig,
		Next:       []time.Time{},
		Last:       r.Last,
		Queued:     len(r.Queue),
		Counts:     r.Counts,
		LastError:  r.LastError,
	}
	if p.State == schedule.Active || (p.State == schedule.Dormant && isConfigured) {
		r.passOver(now)
		for tick := r.times.Next(r.Through); !tick.IsZero() && len(p.Next) < nextShown; tick = r.times.Next(tick) {
			p.Next = append(p.Next, tick)
		}
	}
	return schedule.Status{Schedule: r.Schedule, Progress: p}
}

func (r *record) state(roster journal.Roster) schedule.State {
	switch {
	case r.isFinished():
		return schedule.Finished
	case r.Paused:
		return schedule.Paused
	case r.Origin == fromConfig && !roster.HasSchedule(r.Schedule.Name, ""):
		return schedule.Dormant
	}
	return schedule.Active
}
