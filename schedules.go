package legion

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/internal/scheduler"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/schedule"
	"github.com/legion-go/legion/store"
)

// ScheduleFilter selects schedules. Cursor and Limit are as in [Filter].
type ScheduleFilter struct {
	// Search is part of a name, in upper or lower case.
	Search string
	Cursor string
	Limit  int
}

// Schedules returns a page of the stored schedules. The first page has,
// before those, the ones of [Config.Schedules] that no process has stored yet.
func (rt *Runtime) Schedules(ctx context.Context, f ScheduleFilter) (Page[schedule.Status], error) {
	page := Page[schedule.Status]{Items: []schedule.Status{}}
	if rt.closed() {
		return page, ErrClosed
	}
	limit, err := pageSize(f.Limit)
	if err != nil {
		return page, err
	}
	query := scheduler.Query{Search: f.Search, Limit: limit}
	if f.Cursor != "" {
		if query.After, err = uuid.Parse(f.Cursor); err != nil {
			return page, errCursor(f.Cursor)
		}
	}
	if couldBeInName := f.Search == "" || step.CheckName(f.Search) == nil; !couldBeInName {
		return page, nil
	}
	items, next, err := rt.scheduler.List(ctx, query)
	if err != nil {
		return page, err
	}
	page.Items = items
	if next != uuid.Nil {
		page.Next = next.String()
	}
	return page, nil
}

// Schedule returns one of [Runtime.Schedules], or [ErrNotFound].
func (rt *Runtime) Schedule(ctx context.Context, name string) (schedule.Status, error) {
	if err := rt.mayReachSchedule(name); err != nil {
		return schedule.Status{}, err
	}
	status, err := rt.scheduler.Get(ctx, name)
	return status, explainSchedule(name, err)
}

// AddSchedule stores a schedule, which any process fires from then on, unless it has [Config.OnDemand].
// Adding the very same schedule again changes nothing. To change one, remove it first.
//
// It refuses with [ErrInvalid] a mistake or a single time that has passed, with [ErrIDTaken] a name that
// another schedule has, and with [ErrUndefined] an agent that neither this process nor a peer defines.
func (rt *Runtime) AddSchedule(ctx context.Context, s schedule.Schedule) (schedule.Status, error) {
	if rt.closed() {
		return schedule.Status{}, ErrClosed
	}
	if err := rt.settings.checkSchedule(s); err != nil {
		return schedule.Status{}, refusal{error: err, kind: ErrInvalid}
	}
	if _, _, err := rt.resolveTick(ctx, s); err != nil {
		return schedule.Status{}, err
	}
	switch err := rt.scheduler.Add(ctx, s); {
	case errors.Is(err, store.ErrExists), errors.Is(err, scheduler.ErrConfigured):
		return schedule.Status{}, refuse(ErrIDTaken,
			"another schedule is named %s: remove it first, or choose another name", s.Name)
	case errors.Is(err, scheduler.ErrPassed):
		return schedule.Status{}, refuse(ErrInvalid, "at: %s has passed", s.At.Format(time.RFC3339))
	case err != nil:
		return schedule.Status{}, explainSchedule(s.Name, err)
	}
	return rt.Schedule(ctx, s.Name)
}

// PauseSchedule stops a schedule from firing, in all processes and across restarts and deploys.
// It drops the ticks that are queued in the schedule, and leaves alone those that were sent.
func (rt *Runtime) PauseSchedule(ctx context.Context, name string) (schedule.Status, error) {
	return rt.changeSchedule(ctx, name, rt.scheduler.Pause)
}

// ResumeSchedule ends a pause. It does not make up for the ticks in between.
func (rt *Runtime) ResumeSchedule(ctx context.Context, name string) (schedule.Status, error) {
	return rt.changeSchedule(ctx, name, rt.scheduler.Resume)
}

func (rt *Runtime) changeSchedule(
	ctx context.Context, name string, change func(context.Context, string) error,
) (schedule.Status, error) {
	if err := rt.mayReachSchedule(name); err != nil {
		return schedule.Status{}, err
	}
	if err := change(ctx, name); err != nil {
		return schedule.Status{}, explainSchedule(name, err)
	}
	return rt.Schedule(ctx, name)
}

// RunSchedule sends a schedule's message now, even if it is paused or its last tick has not ended, and returns once
// that is stored. It fails as [Handle.Cast] does. The schedule's own times do not move.
//
// Its only option is [Key]: called again with the same, it sends nothing and returns the first call's turn.
// With [Config.OnDemand], the turn is left to another process, or to a call of [Runtime.Wait].
func (rt *Runtime) RunSchedule(ctx context.Context, name string, options ...MessageOption) (schedule.Tick, error) {
	if err := rt.mayReachSchedule(name); err != nil {
		return schedule.Tick{}, err
	}
	var m message
	for _, option := range options {
		option(&m)
	}
	if !reflect.DeepEqual(m, message{key: m.key}) {
		return schedule.Tick{}, refuse(ErrInvalid, "a run of a schedule takes only the option Key")
	}
	tick, err := rt.scheduler.Run(ctx, name, m.key)
	return tick, explainSchedule(name, err)
}

// RemoveSchedule deletes a schedule, but not the conversations that it has started. It refuses with
// [ErrInvalid] one that is in the configuration of this process or of a live peer, which would bring it back.
func (rt *Runtime) RemoveSchedule(ctx context.Context, name string) error {
	if err := rt.mayReachSchedule(name); err != nil {
		return err
	}
	return explainSchedule(name, rt.scheduler.Remove(ctx, name))
}

func (rt *Runtime) mayReachSchedule(name string) error {
	if rt.closed() {
		return ErrClosed
	}
	if step.CheckName(name) != nil {
		return explainSchedule(name, store.ErrNotFound)
	}
	return nil
}

// explainSchedule puts the scheduler's refusals in the caller's terms.
func explainSchedule(name string, err error) error {
	switch {
	case errors.Is(err, store.ErrNotFound):
		return refuse(ErrNotFound, "there is no schedule named %.64q in this store", name)
	case errors.Is(err, scheduler.ErrConfigured):
		return refuse(ErrInvalid, "the schedule %s is in a configuration, which would bring it back: "+
			"pause it, or take it out there first", name)
	}
	return err
}
