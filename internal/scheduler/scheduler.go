// Package scheduler stores schedules and fires their ticks.
//
// A schedule is a root with no journal and no actor. Its head holds a record, and its wake-up time is its next tick.
// To fire or change it, a process claims the root, and commits the record as it lets go. So there is no leader,
// and a process that has lost the root is fenced.
//
// A tick is committed before it is sent, and is sent under a key that is made of the schedule and its time.
// Whoever next claims the root sends it again, so a crash can neither lose a tick nor double one.
//
// record.go has the decisions, with no I/O. fire.go carries them out.
package scheduler

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/internal/trouble"
	"github.com/legion-go/legion/schedule"
	"github.com/legion-go/legion/store"
)

// Config is what a scheduler runs with. Every field is required but Schedules.
type Config struct {
	Store store.Store
	// Host returns the store's host, which it starts if need be.
	Host func(context.Context) (*actors.Host, error)
	// Schedules are those of the process's configuration. They are valid.
	Schedules []schedule.Schedule
	// Send stores a tick's message. After [actors.ErrUnavailable] or [actors.ErrClosed] it is
	// called again with the same key. Any other error is a refusal, which ends the tick.
	Send func(ctx context.Context, s schedule.Schedule, due time.Time, key string) (Sent, error)
	// Recovers reports that interrupted runs are taken up without being asked for.
	Recovers bool
	Log      *slog.Logger
	Trouble  *trouble.Reporter
}

// Scheduler is one process's access to the schedules of a store. It fires them only while [Scheduler.Serve] runs.
type Scheduler struct {
	config Config
	// configured has the schedules of the configuration by name, with their defaults filled in.
	configured map[string]schedule.Schedule
	holders    *holders

	lookNow pace.Bell
	// inUse reports that the store is known to have schedules. Until then, only the host's waker looks for due ones.
	inUse atomic.Bool
	// wantsReview reports that the next look should also be a review.
	wantsReview atomic.Bool
}

// New returns a scheduler, which must be closed.
func New(config Config) *Scheduler {
	s := &Scheduler{
		config:     config,
		configured: map[string]schedule.Schedule{},
		holders:    newHolders(config.Trouble),
		lookNow:    pace.NewBell(),
	}
	for _, each := range config.Schedules {
		s.configured[each.Name] = withDefaults(each)
	}
	s.inUse.Store(len(s.configured) > 0)
	return s
}

// Close gives the work in flight a moment to let its roots go. Call it once [Scheduler.Serve] has returned.
func (s *Scheduler) Close() { s.holders.close() }

// Digests returns what the process's manifest says of its schedules.
func (s *Scheduler) Digests() map[string]string {
	digests := map[string]string{}
	for name, each := range s.configured {
		digests[name] = digestOf(each)
	}
	return digests
}

// NoteDue tells the scheduler that a schedule is due.
func (s *Scheduler) NoteDue() {
	s.inUse.Store(true)
	s.lookNow.Ring()
}

// LookAgain tells the scheduler that a process is gone, which may have held a schedule or had one in its configuration.
func (s *Scheduler) LookAgain() {
	s.wantsReview.Store(true)
	s.lookNow.Ring()
}

// StoreConfigured stores those schedules of the configuration that are new to the store. Their ticks count from now.
func (s *Scheduler) StoreConfigured(ctx context.Context) error {
	stored, err := s.findConfigured(ctx)
	if err != nil {
		return err
	}
	return s.createMissing(ctx, stored)
}

const (
	// reviewPeriod is the longest time between two reviews, and idleReviewPeriod is that in a store with no schedules.
	reviewPeriod     = 15 * time.Second
	idleReviewPeriod = 5 * time.Minute
	// clockMargin puts a look just after the whole second on which ticks fall.
	clockMargin = 5 * time.Millisecond
)

// Serve fires the schedules that come due, until ctx ends.
func (s *Scheduler) Serve(ctx context.Context) {
	host, err := s.config.Host(ctx)
	if err != nil {
		return // The runtime had joined before this began, so it is closing.
	}
	var reviewedAt time.Time
	for {
		if s.wantsReview.Swap(false) || time.Since(reviewedAt) >= reviewPeriod {
			reviewedAt = time.Now()
			if err := s.review(ctx, host); err != nil {
				host.StoreFailed(ctx, "review the schedules", err)
				s.wantsReview.Store(true)
			}
		}
		if s.inUse.Load() {
			if err := s.visitAll(ctx, store.Filter{Due: true, Unowned: true}, store.IfDue); err != nil {
				host.StoreFailed(ctx, "find due schedules", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-s.lookNow:
		case <-time.After(s.untilNextLook(host.Now())):
		}
	}
}

func (s *Scheduler) untilNextLook(now time.Time) time.Duration {
	if !s.inUse.Load() && !s.wantsReview.Load() {
		return idleReviewPeriod
	}
	return now.Truncate(time.Second).Add(time.Second + clockMargin).Sub(now)
}

// review visits the schedules that no wake-up time points to: those that were left
// claimed, and those that the store has in another form than the configuration does.
func (s *Scheduler) review(ctx context.Context, host *actors.Host) error {
	abandoned := store.Filter{Roots: true, Status: store.Running, Unowned: true}
	if err := s.visitAll(ctx, abandoned, store.IfRunning); err != nil || !s.inUse.Load() {
		return err
	}
	// A claim that timed out may still have been applied, after its retry was over.
	if err := s.visitAll(ctx, store.Filter{Owner: host.Process()}, store.IfRunning); err != nil {
		return err
	}
	stored, err := s.findConfigured(ctx)
	if err != nil {
		return err
	}
	for name, head := range stored {
		r, err := readRecord(head)
		if err == nil && (r.Dormant || !r.isConfiguredAs(s.configured[name])) {
			s.startVisit(ctx, head, store.Always)
		}
	}
	return s.createMissing(ctx, stored)
}

// visitAll starts a visit to each schedule that matches a filter.
func (s *Scheduler) visitAll(ctx context.Context, filter store.Filter, when store.When) error {
	filter.Names = []string{journal.ScheduleName}
	for head, err := range actors.Heads(ctx, s.config.Store, filter) {
		if err != nil {
			return err
		}
		s.inUse.Store(true)
		s.startVisit(ctx, head, when)
	}
	return nil
}

// findConfigured returns, by name, the roots that the schedules of the configuration have.
func (s *Scheduler) findConfigured(ctx context.Context) (map[string]store.Head, error) {
	if len(s.configured) == 0 {
		return nil, nil
	}
	var filter store.Filter
	for name := range s.configured {
		filter.IDs = append(filter.IDs, RootID(name))
	}
	return findAll(ctx, s.config.Store, filter)
}

// findAll returns, by name, the roots of the schedules that match any of the filters. The last reading of each counts.
func findAll(ctx context.Context, s store.Store, filters ...store.Filter) (map[string]store.Head, error) {
	found := map[string]store.Head{}
	for _, filter := range filters {
		filter.Names = []string{journal.ScheduleName}
		for head, err := range actors.Heads(ctx, s, filter) {
			if err != nil {
				return nil, actors.Unavailable(ctx, err)
			}
			found[nameOf(head)] = head
		}
	}
	return found, nil
}

// createMissing stores the schedules of the configuration that are not among stored.
func (s *Scheduler) createMissing(ctx context.Context, stored map[string]store.Head) error {
	for _, name := range slices.Sorted(maps.Keys(s.configured)) {
		if _, isStored := stored[name]; isStored {
			continue
		}
		err := s.create(ctx, s.configured[name], fromConfig)
		if err != nil && !errors.Is(err, store.ErrExists) {
			return err
		}
		s.LookAgain()
	}
	return nil
}
