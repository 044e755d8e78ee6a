package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/schedule"
	"github.com/legion-go/legion/store"
)

// These are the scheduler's own refusals. A name that no schedule has gets [store.ErrNotFound].
var (
	// ErrConfigured means that the schedule belongs to a configuration.
	ErrConfigured = errors.New("the schedule is in a configuration")
	// ErrPassed means that the single time of a new schedule is over.
	ErrPassed = errors.New("the time has passed")
)

// Add stores a valid schedule. If the name is taken it returns [store.ErrExists], unless by the very same schedule.
func (s *Scheduler) Add(ctx context.Context, definition schedule.Schedule) error {
	definition = withDefaults(definition)
	if _, isConfigured := s.configured[definition.Name]; isConfigured {
		return ErrConfigured
	}
	root, err := s.find(ctx, definition.Name)
	if errors.Is(err, store.ErrNotFound) {
		root, err = s.addNew(ctx, definition)
	}
	if err != nil {
		return err
	}
	r, err := readRecord(root)
	if err != nil || r.Origin != atRunTime || digestOf(r.Schedule) != digestOf(definition) {
		return store.ErrExists
	}
	// Letting the root go sets its wake-up time.
	return s.change(ctx, definition.Name, func(context.Context, *held) error { return nil })
}

// addNew returns the root that has the name afterwards, which may be that of someone who was quicker.
func (s *Scheduler) addNew(ctx context.Context, definition schedule.Schedule) (store.Head, error) {
	if !definition.At.IsZero() && time.Since(definition.At) > schedule.Grace {
		return store.Head{}, ErrPassed
	}
	if err := s.create(ctx, definition, atRunTime); err != nil && !errors.Is(err, store.ErrExists) {
		return store.Head{}, err
	}
	return s.find(ctx, definition.Name)
}

// Pause stops a schedule from firing, and drops its queued ticks.
func (s *Scheduler) Pause(ctx context.Context, name string) error {
	return s.change(ctx, name, func(_ context.Context, h *held) error {
		h.pause()
		return nil
	})
}

// Resume has a paused schedule fire again, from its next tick on.
func (s *Scheduler) Resume(ctx context.Context, name string) error {
	return s.change(ctx, name, func(_ context.Context, h *held) error {
		h.resume(h.now())
		return nil
	})
}

// Run sends a schedule's message now, whatever its state and its rules. Under one key, it sends it only once.
func (s *Scheduler) Run(ctx context.Context, name, key string) (schedule.Tick, error) {
	// If this process loses the root, it tries again, so even a run that was given no key needs one.
	key = cmp.Or(key, uuid.NewString())
	var fired atomic.Pointer[schedule.Tick]
	err := s.change(ctx, name, func(ctx context.Context, h *held) error {
		roster, err := s.rosterOfLiving(ctx, h.host)
		if err != nil {
			return err
		}
		// The message is the one that the schedule is shown with, even if no process has stored that yet.
		shown := s.asShown(h.record, roster).Schedule
		sent, err := s.send(ctx, shown, h.now(), fmt.Sprintf("schedule %s run %s", h.head.UID, key))
		if err != nil {
			return err
		}
		sent.Manual = true
		isFromEarlierCall := sent.IsResend && fired.Load() == nil
		if !isFromEarlierCall {
			h.noteFired(sent.Tick, h.now())
		}
		fired.Store(&sent.Tick)
		return nil
	})
	if tick := fired.Load(); tick != nil {
		// The message is stored. An error in noting that must not lead the caller to send another.
		return *tick, nil
	}
	return schedule.Tick{}, err
}

// Remove deletes a schedule that no live process has in its configuration.
func (s *Scheduler) Remove(ctx context.Context, name string) error {
	if _, isConfigured := s.configured[name]; isConfigured {
		return ErrConfigured
	}
	root, err := s.find(ctx, name)
	if err != nil {
		return err
	}
	return s.whenFree(ctx, func(ctx context.Context, host *actors.Host) error {
		roster, err := s.rosterOfLiving(ctx, host)
		if err != nil {
			return err
		}
		if roster.HasSchedule(name, "") {
			return ErrConfigured
		}
		return s.deleteRoot(ctx, root)
	})
}

// IsConfigured reports that this process or a live peer has a schedule in its configuration.
func (s *Scheduler) IsConfigured(ctx context.Context, name string) (bool, error) {
	if _, isConfigured := s.configured[name]; isConfigured {
		return true, nil
	}
	roster, err := actors.ReadRoster(ctx, s.config.Store)
	return roster.HasSchedule(name, ""), err
}

// Prune removes the schedules that have been dormant since before a time, or were added at run time and have been
// finished since then. It spares one that is paused, which would otherwise come back active with its configuration.
func (s *Scheduler) Prune(ctx context.Context, before time.Time) error {
	old := store.Filter{Roots: true, Status: store.Scheduled, UpdatedBefore: before}
	roots, err := findAll(ctx, s.config.Store, old)
	if err != nil {
		return err
	}
	for _, root := range roots {
		r, err := readRecord(root)
		if err != nil {
			continue
		}
		if (r.Dormant && !r.Paused) || (r.Origin == atRunTime && r.isFinished()) {
			if err := s.deleteRoot(ctx, root); err != nil && !wentElsewhere(err) {
				return err
			}
		}
	}
	return nil
}

func (s *Scheduler) deleteRoot(ctx context.Context, root store.Head) error {
	err := s.config.Store.Delete(ctx, store.Delete{UID: root.UID})
	if err != nil && !wentElsewhere(err) {
		return actors.Unavailable(ctx, err)
	}
	return err
}

func (s *Scheduler) find(ctx context.Context, name string) (store.Head, error) {
	return actors.Find(ctx, s.config.Store, RootID(name))
}

// change holds a schedule while edit changes its record. One of the configuration is stored first, if need be.
func (s *Scheduler) change(ctx context.Context, name string, edit func(context.Context, *held) error) error {
	root, err := s.find(ctx, name)
	if own, isConfigured := s.configured[name]; isConfigured && errors.Is(err, store.ErrNotFound) {
		if err := s.create(ctx, own, fromConfig); err != nil && !errors.Is(err, store.ErrExists) {
			return err
		}
		root, err = s.find(ctx, name)
	}
	if err != nil {
		return err
	}
	return s.whenFree(ctx, func(caller context.Context, _ *actors.Host) error {
		result, err := s.holders.start(caller, name, func(ctx context.Context) error {
			return s.hold(ctx, root, store.Always, func(h *held) error {
				// A claim that outlasted an outage must not make a change that its caller gave up on long ago.
				if err := caller.Err(); err != nil {
					return err
				}
				return edit(ctx, h)
			})
		})
		if err != nil {
			return err
		}
		select {
		case err := <-result:
			return err
		case <-caller.Done():
			return caller.Err()
		}
	})
}

// patience is how long a caller waits for a schedule. It outlasts the default lease of a holder that is frozen.
const patience = 20 * time.Second

// whenFree calls try until it gets past whoever holds the schedule.
func (s *Scheduler) whenFree(caller context.Context, try func(context.Context, *actors.Host) error) error {
	host, err := s.config.Host(caller)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(caller, patience)
	defer cancel()
	for tries := 1; ; tries++ {
		err = try(ctx, host)
		isHeld := errors.Is(err, store.ErrOwned) || errors.Is(err, store.ErrFenced)
		if !isHeld || !pace.Sleep(ctx, pace.Backoff(tries)) {
			break
		}
		// The holder may be dead, with no other process there to notice. If this fails, so will the next try.
		_, _ = host.Reap(ctx)
	}
	if err != nil && ctx.Err() != nil {
		return actors.Unavailable(caller, fmt.Errorf("the schedule was not free within %v", patience))
	}
	return err
}
