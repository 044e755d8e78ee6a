package scheduler

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"time"

	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/schedule"
)

// record is all that is stored of a schedule. It is the Execution of its root, as JSON.
type record struct {
	Schedule schedule.Schedule `json:"schedule"`
	Origin   origin            `json:"origin"`
	Paused   bool              `json:"paused,omitempty"`
	// Dormant reports that the schedule came due while no live process had it in its configuration.
	Dormant bool `json:"dormant,omitempty"`

	// Through is the time up to which every tick is accounted for.
	Through time.Time `json:"through"`
	// Queue has the ticks that are to fire, oldest first.
	Queue []time.Time `json:"queue,omitempty"`
	// Sending is a tick that may have been sent. Nothing changes Schedule until its outcome is known.
	Sending time.Time `json:"sending,omitzero"`

	Last *schedule.Tick `json:"last,omitempty"`
	// SentAt is when Last was sent.
	SentAt    time.Time       `json:"sent_at,omitzero"`
	Counts    schedule.Counts `json:"counts"`
	LastError string          `json:"last_error,omitempty"`

	// times are those of Schedule.
	times schedule.Times
}

// origin is where a schedule came from.
type origin string

const (
	fromConfig origin = "config"
	atRunTime  origin = "run_time"
)

// withDefaults returns a schedule in the one form that is stored and compared.
func withDefaults(s schedule.Schedule) schedule.Schedule {
	s.Missed = cmp.Or(s.Missed, schedule.MissedLatest)
	s.Overlap = cmp.Or(s.Overlap, schedule.OverlapSkip)
	s.At = s.At.UTC()
	s.Labels = maps.Clone(s.Labels)
	return s
}

// digestOf tells the versions of a schedule apart.
func digestOf(s schedule.Schedule) string {
	sum := sha256.Sum256(text.Marshal(s))
	return hex.EncodeToString(sum[:16])
}

func (r *record) isConfiguredAs(s schedule.Schedule) bool {
	return r.Origin == fromConfig && digestOf(r.Schedule) == digestOf(s)
}

// define gives the record a valid schedule. New times count from now, so that an edit makes up for no tick.
func (r *record) define(s schedule.Schedule, from origin, now time.Time) {
	old := r.Schedule
	r.Schedule = s
	r.Origin = from
	r.Dormant = false
	r.times, _ = s.Times()
	hasSameZone := s.Cron == "" || s.TimeZone == old.TimeZone
	if s.Cron == old.Cron && s.Every == old.Every && s.At.Equal(old.At) && hasSameZone {
		return
	}
	r.passOver(now)
	// A single time that has only just come, such as time.Now(), is meant to fire.
	if age := now.Sub(s.At); age >= 0 && age <= schedule.Grace {
		r.Through = s.At.Add(-time.Nanosecond)
	}
}

// passOver accounts for the ticks up to a time. It never goes back, even if the store's clock does.
func (r *record) passOver(now time.Time) {
	if now.After(r.Through) {
		r.Through = now
	}
}

func (r *record) pause() {
	r.Paused = true
	r.Counts.Skipped += int64(len(r.Queue))
	r.Queue = nil
}

func (r *record) resume(now time.Time) {
	if r.Paused {
		r.Paused = false
		r.passOver(now)
	}
}

func (r *record) isActive() bool { return !r.Paused && !r.Dormant }

func (r *record) isFinished() bool {
	return r.times.Next(r.Through).IsZero() && len(r.Queue) == 0 && r.Sending.IsZero()
}

// takeDue queues the ticks that have come, or leaves them out, by the rules for missed
// and overlapping ticks. lastIsOpen says whether the turn of the last tick is still going.
func (r *record) takeDue(now time.Time, lastIsOpen bool) {
	ticks, count := r.times.Between(r.Through, now, schedule.MaxQueued)
	if count == 0 {
		return
	}
	r.Through = now
	newest := ticks[len(ticks)-1]
	isLate := now.Sub(newest) > schedule.Grace
	switch {
	case r.Schedule.Missed == schedule.MissedAll && (isLate || count > 1):
		r.Counts.Missed += count - int64(len(ticks))
		r.enqueue(ticks...)
	case r.Schedule.Missed == schedule.MissedSkip && isLate:
		r.Counts.Missed += count
	case r.Schedule.Overlap == schedule.OverlapSkip && (lastIsOpen || len(r.Queue) > 0):
		r.Counts.Missed += count - 1
		r.Counts.Skipped++
		if lastIsOpen {
			r.Last.HeldUp++
		}
	default:
		r.Counts.Missed += count - 1
		r.enqueue(newest)
	}
}

func (r *record) enqueue(ticks ...time.Time) {
	r.Queue = append(r.Queue, ticks...)
	if excess := len(r.Queue) - schedule.MaxQueued; excess > 0 {
		r.Queue = r.Queue[excess:]
		r.Counts.Skipped += int64(excess)
	}
}

// beginNext moves the oldest queued tick to Sending, and reports whether one may go now.
// A conversation takes its turns in order by itself, so a tick that has one need not wait here.
func (r *record) beginNext(lastIsOpen bool) bool {
	if len(r.Queue) == 0 || (lastIsOpen && r.Schedule.AgentID == "") {
		return false
	}
	r.Sending = r.Queue[0]
	r.Queue = r.Queue[1:]
	return true
}

func (r *record) noteFired(tick schedule.Tick, now time.Time) {
	r.Last = &tick
	r.SentAt = now
	r.Counts.Fired++
	r.LastError = ""
}

func (r *record) noteRefused(cause error) {
	r.Counts.Refused++
	r.LastError = cause.Error()
}

// A queued tick asks whether the turn before it has ended less often the longer that has run, within these bounds.
const (
	shortestRecheck = 100 * time.Millisecond
	longestRecheck  = 30 * time.Second
)

// wakeAt returns when the schedule next has something to do, or the zero time.
func (r *record) wakeAt(now time.Time) time.Time {
	if !r.Sending.IsZero() {
		return now.Add(time.Second)
	}
	if !r.isActive() {
		return time.Time{}
	}
	next := r.times.Next(r.Through)
	if len(r.Queue) == 0 {
		return next
	}
	recheck := now.Add(min(max(now.Sub(r.SentAt)/4, shortestRecheck), longestRecheck))
	if next.IsZero() || recheck.Before(next) {
		return recheck
	}
	return next
}
