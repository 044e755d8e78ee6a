package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/cli/internal/screen"
)

const (
	// mostFindingsShown bounds the differences of a run, its errors, and the calls of a difference. --json has all.
	mostFindingsShown = 10
	// findingWidth bounds the characters of a line about one.
	findingWidth = 2200
)

func (c *command) printReplay(run legion.Replay) {
	mark := c.out.Paint(screen.Green, "✓")
	outcome := "the same " + screen.Count(run.Calls, "call")
	switch {
	case len(run.Differences) > 0:
		mark = c.out.Paint(screen.Red, "✗")
		outcome = screen.Count(len(run.Differences), "difference")
	case len(run.Errors) > 0:
		mark = c.out.Paint(screen.Yellow, "?")
		outcome = "not compared in full"
	}
	name := fmt.Sprintf("%s (%s)", cmp.Or(run.File, run.AgentID), run.Agent)
	c.out.Line("%s %s: %s", mark, screen.Line(name, findingWidth), outcome)

	printSome(c, "  ", run.Differences, func(d legion.Difference) {
		c.printFinding("  ", placeIn(run, d.ReplayPlace)+d.Summary)
		printSome(c, "    ", d.Recorded, func(call legion.ReplayedCall) { c.printReplayedCall("recorded", call) })
		printSome(c, "    ", d.Today, func(call legion.ReplayedCall) { c.printReplayedCall("today   ", call) })
	})
	printSome(c, "  ", run.Errors, func(e legion.ReplayError) {
		c.printFinding("  ", placeIn(run, e.ReplayPlace)+"not compared: "+e.Error)
	})
	if len(run.Differences) > 0 && len(run.Changes) > 0 {
		c.printFinding("  ", "Since the run: "+strings.Join(run.Changes, "; "))
	}
}

// placeIn returns what begins the line of a finding. It leaves out the id of the root, which the heading has.
func placeIn(run legion.Replay, place legion.ReplayPlace) string {
	if place.String() == run.AgentID {
		return ""
	}
	return strings.TrimPrefix(place.String(), run.AgentID+", ") + ": "
}

func (c *command) printFinding(indent, finding string) {
	c.out.Line("%s%s", indent, screen.Line(finding, findingWidth))
}

// printReplayedCall spells out invisible characters, which may be all that two calls differ in.
func (c *command) printReplayedCall(label string, call legion.ReplayedCall) {
	c.out.Line("    %s  %s", label, strings.ReplaceAll(screen.Visible(call.String()), "\n", `\n`))
}

func printSome[T any](c *command, indent string, items []T, printOne func(T)) {
	for _, item := range items[:min(len(items), mostFindingsShown)] {
		printOne(item)
	}
	if more := len(items) - mostFindingsShown; more > 0 {
		c.out.Line("%sand %d more, which --json lists", indent, more)
	}
}

// reportReplays sums the runs up, and returns an error if any differs or could not be compared.
func (c *command) reportReplays(report legion.ReplayReport, live bool) error {
	var differing, incomplete, steps int
	var recorded agent.Usage
	for _, run := range report.Runs {
		differing += min(len(run.Differences), 1)
		incomplete += min(len(run.Errors), 1)
		steps += run.ModelSteps
		recorded = recorded.Add(run.RecordedUsage)
	}
	modelSteps := screen.Count(steps, "model step")
	switch {
	case c.json:
		printJSON(c, report)
	case len(report.Runs) == 0:
		c.out.Line("There is no such run to replay.")
	case live:
		c.out.Line("The replay of %s used %s. As recorded: %s.", modelSteps, spent(report.Usage), spent(recorded))
	case steps > 0:
		c.hint("No model was asked. --live would ask for %s, which used %s as recorded.", modelSteps, spent(recorded))
	}

	var problems []string
	runs := screen.Count(len(report.Runs), "run")
	if differing > 0 {
		problems = append(problems, fmt.Sprintf("today's code differs in %d of %s", differing, runs))
	}
	if incomplete > 0 {
		problems = append(problems, fmt.Sprintf("%d of %s could not be compared in full", incomplete, runs))
	}
	if len(problems) > 0 {
		return problemf(exitFailed, "%s", strings.Join(problems, ", and "))
	}
	return nil
}
