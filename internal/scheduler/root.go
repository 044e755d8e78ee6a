package scheduler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/schedule"
	"github.com/legion-go/legion/store"
)

// idPrefix comes before a schedule's name in the id of its root. No agent's id
// can hold its slash, so no message, cancel or deletion reaches such a root.
const idPrefix = "schedule/"

// storeTimeout bounds one call of the store.
const storeTimeout = 10 * time.Second

// RootID returns the id of the root that holds a schedule.
func RootID(name string) string { return idPrefix + name }

func nameOf(root store.Head) string { return strings.TrimPrefix(root.ID, idPrefix) }

func readRecord(root store.Head) (r record, err error) {
	err = json.Unmarshal(root.Execution, &r)
	if err == nil {
		r.times, err = r.Schedule.Times()
	}
	if err != nil {
		return record{}, fmt.Errorf("the stored schedule %s cannot be read: %w", nameOf(root), err)
	}
	return r, nil
}

// create stores a schedule, or returns [store.ErrExists]. A new root can have no wake-up
// time, so it is stored as running: if its creator dies before it has set one, a review finds it.
func (s *Scheduler) create(ctx context.Context, definition schedule.Schedule, from origin) error {
	host, err := s.config.Host(ctx)
	if err != nil {
		return err
	}
	var r record
	r.define(definition, from, host.Now())
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	err = s.config.Store.Create(ctx, store.Create{
		UID:        uuid.Must(uuid.NewV7()),
		ID:         RootID(definition.Name),
		Name:       journal.ScheduleName,
		Checkpoint: store.Checkpoint{Status: store.Running, Execution: text.Marshal(r)},
	})
	if err != nil && !errors.Is(err, store.ErrExists) {
		return actors.Unavailable(ctx, err)
	}
	if err == nil && r.isFinished() {
		s.config.Log.Warn("the time of a new schedule has passed, so it will not fire", "schedule", definition.Name)
	}
	return err
}

// held is a schedule whose root this process has claimed.
type held struct {
	record
	host *actors.Host
	// head is as the claim left it, but that its Writes go on counting.
	head store.Head
}

// hold claims a root, has work change its record, and commits that as it lets the root go. It lets go even if work
// fails. It returns [store.ErrNotFound], [store.ErrOwned] or [store.ErrCondition] if the claim is refused.
func (s *Scheduler) hold(ctx context.Context, root store.Head, when store.When, work func(*held) error) error {
	// A root that this process cannot read is left unclaimed, for one that can.
	if _, err := readRecord(root); err != nil {
		return err
	}
	host, err := s.config.Host(ctx)
	if err != nil {
		return err
	}
	h := &held{host: host, head: root}
	if err := h.claim(ctx, when); err != nil {
		return err
	}
	if h.record, err = readRecord(h.head); err != nil {
		return errors.Join(err, h.commit(ctx, h.head.Execution, letGoUntil(h.now())))
	}
	err = work(h)
	if errors.Is(err, store.ErrFenced) {
		return err
	}
	wakeAt := h.wakeAt(h.now())
	if err := h.commit(ctx, text.Marshal(h.record), letGoUntil(wakeAt)); err != nil {
		return err
	}
	s.lookAt(wakeAt, h.now())
	return err
}

// lookAt has the scheduler look at a time that comes before its next whole second would.
func (s *Scheduler) lookAt(wakeAt, now time.Time) {
	if !s.inUse.Swap(true) {
		s.lookNow.Ring()
	}
	if wakeAt.After(now) && wakeAt.Sub(now) < time.Second && wakeAt.Nanosecond() != 0 {
		time.AfterFunc(wakeAt.Sub(now)+clockMargin, s.lookNow.Ring)
	}
}

// now is the store's clock. It is never before the claim, which the host's estimate could be.
func (h *held) now() time.Time {
	if now := h.host.Now(); now.After(h.head.UpdatedAt) {
		return now.UTC()
	}
	return h.head.UpdatedAt.UTC()
}

func (h *held) claim(ctx context.Context, when store.When) error {
	claims := []store.Claim{{UID: h.head.UID, Process: h.host.Process(), When: when}}
	return h.untilAnswered(ctx, "claim a schedule", func(ctx context.Context) (refusal, failure error) {
		answers, err := h.host.Store.Claim(ctx, claims)
		if err != nil {
			return nil, err
		}
		if answers[0].Err == nil {
			h.head = answers[0].Head
		}
		return answers[0].Err, nil
	})
}

// save commits the record, and keeps the root.
func (h *held) save(ctx context.Context) error {
	return h.commit(ctx, text.Marshal(h.record), store.Write{})
}

func letGoUntil(wakeAt time.Time) store.Write { return store.Write{Release: true, WakeAt: wakeAt} }

// commit fills in the rest of a write, and sends it.
func (h *held) commit(ctx context.Context, execution []byte, w store.Write) error {
	checkpoint := store.Checkpoint{Status: store.Running, Execution: execution}
	if w.Release {
		checkpoint.Status = store.Scheduled
	}
	h.head.Writes++
	w.Process = h.host.Process()
	w.Epoch = h.head.Epoch
	w.N = h.head.Writes
	w.Changes = []store.Change{{UID: h.head.UID, Checkpoint: checkpoint}}
	return h.untilAnswered(ctx, "commit a schedule", func(ctx context.Context) (refusal, failure error) {
		answers, err := h.host.Store.Commit(ctx, []store.Write{w})
		if err != nil {
			return nil, err
		}
		return answers[0].Err, nil
	})
}

// untilAnswered makes a call of the store until that succeeds or refuses, or ctx ends.
// A call that merely failed may have been applied, so no other may take its place.
func (h *held) untilAnswered(
	ctx context.Context, what string, call func(context.Context) (refusal, failure error),
) error {
	for failures := 1; ; failures++ {
		callCtx, cancel := context.WithTimeout(ctx, storeTimeout)
		refusal, failure := call(callCtx)
		cancel()
		if failure != nil {
			h.host.StoreFailed(ctx, what, failure)
		} else if !errors.Is(refusal, store.ErrBusy) {
			return refusal
		}
		if !pace.Sleep(ctx, pace.Backoff(failures)) {
			return ctx.Err()
		}
	}
}
