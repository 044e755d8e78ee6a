// Package schedule describes messages that are sent at set times, and works out those times.
//
// Give a [Schedule] to legion.Config.Schedules, or to Runtime.AddSchedule. See docs/schedules.md.
package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"
)

// Schedule sends a message to an agent, or starts a workflow, at set times. Each of those is a tick.
// It needs a Name, an Agent, a Message, and exactly one of Cron, Every and At.
//
// In JSON, its keys are those of legion.yaml.
type Schedule struct {
	// Name is 1 to 64 letters, digits, '_' or '-'.
	Name string

	// Cron has five fields: minute, hour, day of the month, month and day of the week, as in "0 9 * * MON-FRI".
	// It may also be @hourly, @daily, @weekly, @monthly or @yearly.
	Cron string
	// Every is an interval, in whole seconds. Ticks fall on its multiples, counted
	// from 1970 in UTC. So with ten minutes they come at :00, :10 and so on.
	Every time.Duration
	// At is a single time.
	At time.Time
	// TimeZone is the zone whose clocks Cron reads, such as Europe/Berlin. Default UTC.
	TimeZone string

	// Agent is the name of an agent or a workflow.
	Agent string
	// Message is the text for an agent, or a workflow's input as JSON. It is at most [MaxMessageBytes].
	Message string
	// AgentID is the conversation that gets every tick. Without it, each tick
	// starts a new one. A workflow takes none, since it runs once for each id.
	AgentID string

	// Tenant and User are whom the ticks are sent for. AgentID is then one of that identity's own ids.
	Tenant, User string
	// Labels are given to the conversations that its ticks start.
	Labels map[string]string

	// Missed defaults to [MissedLatest].
	Missed Missed
	// Overlap defaults to [OverlapSkip].
	Overlap Overlap
}

// Missed says what becomes of ticks that no process fired in time. A tick
// is missed once the next has come, or once it is more than [Grace] late.
type Missed string

const (
	// MissedLatest fires only the newest tick that has come, however late it is.
	MissedLatest Missed = "latest"
	// MissedSkip fires no missed tick.
	MissedSkip Missed = "skip"
	// MissedAll fires the newest [MaxQueued] of them, one after another, whatever the [Overlap].
	MissedAll Missed = "all"
)

// Overlap says what becomes of a tick that comes before the turn of the last one has ended or failed.
type Overlap string

const (
	// OverlapSkip leaves the tick out.
	OverlapSkip Overlap = "skip"
	// OverlapQueue runs it when those before it are over. With an AgentID, it waits in that conversation's inbox.
	// Without one it waits in the schedule, where the oldest is left out once there are more than [MaxQueued].
	OverlapQueue Overlap = "queue"
)

const (
	// Grace is how late a tick may be without being missed.
	Grace = time.Minute
	// MaxQueued bounds the ticks of one schedule that wait for an earlier one to end.
	MaxQueued = 100
	// MaxMessageBytes bounds [Schedule.Message].
	MaxMessageBytes = 64 << 10
)

// FieldError is one mistake in a schedule.
type FieldError struct {
	// Field is the key in JSON and YAML, such as "time_zone". It is empty if no one key is at fault.
	Field string
	Err   error
}

func (e *FieldError) Error() string {
	if e.Field == "" {
		return e.Err.Error()
	}
	return e.Field + ": " + e.Err.Error()
}

func (e *FieldError) Unwrap() error { return e.Err }

// Validate returns every mistake in s, as joined [FieldError] values. Only a runtime can tell whether Agent exists.
func (s Schedule) Validate() error {
	_, timesErr := s.Times()
	return errors.Join(
		inField("name", checkName(s.Name)),
		timesErr,
		inField("agent", checkName(s.Agent)),
		inField("message", checkMessage(s.Message)),
		inField("missed", checkChoice(s.Missed, MissedLatest, MissedSkip, MissedAll)),
		inField("overlap", checkChoice(s.Overlap, OverlapSkip, OverlapQueue)),
	)
}

// inField returns nil if err is nil.
func inField(field string, err error) error {
	if err == nil {
		return nil
	}
	return &FieldError{Field: field, Err: err}
}

var namePattern = regexp.MustCompile(`^[\w-]{1,64}$`)

func checkName(name string) error {
	if !namePattern.MatchString(name) {
		return errors.New("it must be 1 to 64 letters, digits, '_' or '-'")
	}
	return nil
}

func checkMessage(message string) error {
	switch {
	case len(message) > MaxMessageBytes:
		return fmt.Errorf("it is %d bytes, over the limit of %d", len(message), MaxMessageBytes)
	case strings.TrimSpace(message) == "":
		return errors.New("it is empty: give the text for an agent, or the input of a workflow")
	case !utf8.ValidString(message):
		return errors.New("it is not valid UTF-8")
	}
	return nil
}

func checkChoice[T ~string](value T, choices ...T) error {
	for _, choice := range choices {
		if value == choice || value == "" {
			return nil
		}
	}
	return fmt.Errorf("%.40q is not one of %q", value, choices)
}
