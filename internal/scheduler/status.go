package scheduler

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/schedule"
	"github.com/legion-go/legion/store"
)

// nextShown is how many ticks a status lists.
const nextShown = 5

// Query selects a page of schedules.
type Query struct {
	// Search is part of a name, in upper or lower case.
	Search string
	// After is what the page before returned as next, and zero for the first.
	After uuid.UUID
	Limit int
}

// List returns a page of the stored schedules, newest first. next is zero on the last. The first page also
// has those of the configuration that no process has stored yet. It only reads.
func (s *Scheduler) List(ctx context.Context, q Query) (list []schedule.Status, next uuid.UUID, err error) {
	var notStored []string
	if q.After == uuid.Nil {
		// These are read before the roots, so that one which is stored in between is not left out.
		if notStored, err = s.notStoredYet(ctx, q); err != nil {
			return nil, next, err
		}
	}
	roots, err := s.firstRoots(ctx, q)
	if err != nil {
		return nil, next, err
	}
	if len(roots) > q.Limit {
		roots = roots[:q.Limit]
		next = roots[q.Limit-1].UID
	}
	roster, err := actors.ReadRoster(ctx, s.config.Store)
	if err != nil {
		return nil, next, err
	}
	list = []schedule.Status{}
	for _, name := range notStored {
		if !slices.ContainsFunc(roots, func(root store.Head) bool { return nameOf(root) == name }) {
			list = append(list, s.statusOf(name, store.Head{}, roster))
		}
	}
	for _, root := range roots {
		list = append(list, s.statusOf(nameOf(root), root, roster))
	}
	return list, next, nil
}

// notStoredYet returns the names of the configuration's schedules that match q, and that no process has stored.
func (s *Scheduler) notStoredYet(ctx context.Context, q Query) ([]string, error) {
	stored, err := s.findConfigured(ctx)
	isLeftOut := func(name string) bool {
		_, isStored := stored[name]
		return isStored || !q.matches(name)
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.configured)), isLeftOut), err
}

func (q Query) matches(name string) bool {
	return strings.Contains(strings.ToLower(name), strings.ToLower(q.Search))
}

// firstRoots returns the roots of a page, newest first, and at least one more if there is any.
func (s *Scheduler) firstRoots(ctx context.Context, q Query) ([]store.Head, error) {
	found := map[uuid.UUID]store.Head{}
	filter := store.Filter{Roots: true, Names: []string{journal.ScheduleName}, Newest: true, Limit: q.Limit + 1}
	filter.Search = q.Search
	filter.After = q.After
	// A root is running while it is held. The others are listed on both sides of those, so that none slips through.
	for _, status := range []store.Status{store.Scheduled, store.Running, store.Scheduled} {
		filter.Status = status
		matching := 0
		for root, err := range actors.Heads(ctx, s.config.Store, filter) {
			if err != nil {
				return nil, actors.Unavailable(ctx, err)
			}
			// The store also finds the text in the prefix of the id.
			if q.matches(nameOf(root)) {
				found[root.UID] = root
				matching++
			}
			if matching > q.Limit {
				break
			}
		}
	}
	newestFirst := func(a, b store.Head) int { return slices.Compare(b.UID[:], a.UID[:]) }
	return slices.SortedFunc(maps.Values(found), newestFirst), nil
}

// AddedAtRunTime returns the schedules of a store that no configuration has made, and that have ticks to come.
func AddedAtRunTime(ctx context.Context, s store.Store) (added []schedule.Schedule, err error) {
	resting := store.Filter{Roots: true, Status: store.Scheduled}
	roots, err := findAll(ctx, s, resting, store.Filter{Roots: true, Status: store.Running}, resting)
	for _, name := range slices.Sorted(maps.Keys(roots)) {
		if r, err := readRecord(roots[name]); err == nil && r.Origin == atRunTime && !r.isFinished() {
			added = append(added, r.Schedule)
		}
	}
	return added, err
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
