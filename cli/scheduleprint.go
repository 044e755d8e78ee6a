package cli

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/legion-go/legion/cli/internal/screen"
	"github.com/legion-go/legion/internal/duration"
	"github.com/legion-go/legion/schedule"
)

// tickTime keeps a tick in its schedule's zone, so that it can be checked against the expression.
func tickTime(t time.Time) string { return t.Format("Mon " + time.DateTime + " MST") }

// timesOf says when a schedule fires, as in "0 9 * * * Europe/Berlin" or "every 10m".
func timesOf(s schedule.Schedule) string {
	switch {
	case s.Cron != "":
		return s.Cron + " " + cmp.Or(s.TimeZone, "UTC")
	case s.Every > 0:
		return "every " + duration.Format(s.Every)
	}
	return "at " + s.At.Format(time.RFC3339)
}

func stateCell(state schedule.State) screen.Cell {
	switch state {
	case schedule.Active:
		return screen.Cell{Text: string(state), Style: screen.Green}
	case schedule.Paused, schedule.Dormant:
		return screen.Cell{Text: string(state), Style: screen.Yellow}
	}
	return screen.Cell{Text: string(state)}
}

func (c *command) printSchedules(all []schedule.Status) {
	var rows [][]screen.Cell
	var identities [][]string
	for _, s := range all {
		identities = append(identities, identityValues(s.Tenant, s.User, s.Labels))
		var next, last string
		if len(s.Next) > 0 {
			next = tickTime(s.Next[0])
		}
		if s.Last != nil {
			last = humanize.Time(s.Last.Time)
		}
		rows = append(rows, []screen.Cell{
			{Text: s.Name},
			{Text: s.Agent},
			{Text: timesOf(s.Schedule)},
			stateCell(s.State),
			{Text: next},
			{Text: last},
			{Text: noteOnSchedule(s)},
		})
	}
	c.out.Table(withIdentities([]string{"NAME", "AGENT", "WHEN", "STATE", "NEXT", "LAST", "NOTE"}, rows, identities))
}

func noteOnSchedule(s schedule.Status) string {
	switch {
	case s.LastError != "":
		return "refused: " + screen.Line(s.LastError, stalledWidth)
	case s.State == schedule.Dormant:
		return "no live server has it in its configuration"
	case s.Queued > 0:
		return screen.Count(s.Queued, "tick") + " queued"
	case s.Last != nil && s.Last.HeldUp > 0:
		return screen.Count(int(s.Last.HeldUp), "tick") + " skipped, since " + s.Last.AgentID + " had not ended"
	}
	return ""
}

// printSchedule prints all that is known of one schedule.
func (c *command) printSchedule(s schedule.Status) {
	if c.json {
		printJSON(c, s)
		return
	}
	field := func(name, value string) {
		if value != "" {
			c.out.Line("%s %s", c.out.Paint(screen.Dim, fmt.Sprintf("%-8s", name)), screen.Line(value, 1000))
		}
	}
	field("name", s.Name)
	field("state", string(s.State))
	field("note", noteOnSchedule(s))
	field("when", timesOf(s.Schedule))
	field("agent", s.Agent)
	field("agent id", s.AgentID)
	printIdentity(field, identityValues(s.Tenant, s.User, s.Labels))
	field("message", s.Message)
	field("missed", string(s.Missed))
	field("overlap", string(s.Overlap))
	if n := s.Counts; n != (schedule.Counts{}) {
		const format = "%d fired, %d missed, %d skipped, %d refused"
		field("ticks", fmt.Sprintf(format, n.Fired, n.Missed, n.Skipped, n.Refused))
	}
	if s.Last != nil {
		field("last", localTime(s.Last.Time)+", in "+s.Last.AgentID)
	}
	label := "next"
	for _, t := range s.Next {
		field(label, tickTime(t))
		label = ""
	}
}

// checkedSchedule is a schedule of the configuration as check prints it.
type checkedSchedule struct {
	Name  string `json:"name"`
	Agent string `json:"agent"`
	// Next has the next few times. Since check opens no store, it knows of no pause.
	Next []time.Time `json:"next"`

	when string
}

// checkSchedules works out the next times of schedules that are valid.
func checkSchedules(all []schedule.Schedule) (checked []checkedSchedule) {
	const timesShown = 3
	for _, s := range all {
		times, _ := s.Times() // The configuration has been validated.
		next := []time.Time{}
		for t := times.Next(time.Now()); !t.IsZero() && len(next) < timesShown; t = times.Next(t) {
			next = append(next, t)
		}
		checked = append(checked, checkedSchedule{Name: s.Name, Agent: s.Agent, Next: next, when: timesOf(s)})
	}
	return checked
}

func (c *command) printCheckedSchedules(checked []checkedSchedule) {
	if len(checked) > 0 {
		c.out.Line("Schedules:")
	}
	for _, s := range checked {
		c.out.Line("  %s", screen.Line(s.Name+", to "+s.Agent+": "+s.when, 1000))
		for _, t := range s.Next {
			c.out.Line("    %s", tickTime(t))
		}
		if len(s.Next) == 0 {
			c.out.Line("    %s", c.out.Paint(screen.Yellow, "That time has passed."))
		}
	}
}
