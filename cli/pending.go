package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/cli/internal/screen"
	"github.com/legion-go/legion/event"
)

// settleCommands returns the commands that settle a request of a run.
func (c *command) settleCommands(id string, p agent.Pending) []string {
	request := "--request " + p.ID
	switch p.Kind {
	case agent.WaitApproval:
		return []string{c.commandLine("approve", id, request), c.commandLine("deny", id, request)}
	case agent.WaitQuestion:
		return []string{c.commandLine("answer", id, "TEXT", request)}
	case agent.WaitInDoubt:
		return []string{
			c.commandLine("resolve", id, request, "--result JSON"),
			c.commandLine("resolve", id, request, "--retry"),
			c.commandLine("resolve", id, request, "--fail"),
		}
	}
	return []string{c.commandLine("resume", id)}
}

// printWaits prints what an agent waits on, and how to settle it. The queued
// messages come first, since one of them may take the request back.
func (c *command) printWaits(s *screen.Screen, id string, pending []agent.Pending, queued []legion.Queued) {
	printQueued(s, queued)
	for _, p := range pending {
		s.Line("")
		printRequest(s, id, p)
		for _, line := range c.settleCommands(id, p) {
			s.Line("  %s", s.Paint(screen.Bold, screen.Clean(line)))
		}
	}
}

func printQueued(s *screen.Screen, queued []legion.Queued) {
	for _, q := range queued {
		title := fmt.Sprint("Queued for turn ", q.Turn)
		if q.Task != "" {
			title += ", from a background task"
		}
		s.Line("\n%s:\n%s", title, screen.Indent(screen.Visible(q.Content), "  │ "))
		if len(q.Images) > 0 {
			s.Line("  With %s", screen.Count(len(q.Images), "image"))
		}
		if len(q.Files) > 0 {
			s.Line("  With %s", screen.Count(len(q.Files), "file"))
		}
	}
}

// printRequest prints all of a request's arguments: a person must see what they decide on.
func printRequest(s *screen.Screen, id string, p agent.Pending) {
	s.Line("%s %s", screen.Clean(requestTitle(p)), s.Paint(screen.Dim, "("+p.ID+")"))
	s.Line("%s", screen.Indent(requestBody(p), "  │ "))
	if p.AgentID != id {
		s.Line("  From sub-agent %s", p.AgentID)
	}
	if p.Reason != "" {
		printCause(s, p.Reason)
	}
	if p.Kind == agent.WaitInDoubt {
		if p.TurnOutcome != "" {
			s.Line("  %s", s.Paint(screen.Yellow, turnIsOver(p.TurnOutcome)+", but --retry would still run the call."))
		}
		s.Line("  Look it up by its idempotency key, %s", p.Key)
		s.Line("  Give --result if it took effect. Both --retry and --fail say that it did not.")
	}
	if !p.Until.IsZero() {
		s.Line("  %s %s", untilLabel(p.Kind), localTime(p.Until))
	}
}

func turnIsOver(outcome string) string {
	if outcome == string(event.Cancelled) || outcome == string(event.Abandoned) {
		return "Its turn was " + outcome
	}
	return "Its turn is over"
}

func requestTitle(p agent.Pending) string {
	switch p.Kind {
	case agent.WaitApproval:
		return p.Tool + " needs approval"
	case agent.WaitQuestion:
		return "A question"
	case agent.WaitInDoubt:
		return p.Tool + " is in doubt: it may or may not have taken effect"
	}
	if p.Reason != "" {
		return p.Tool + " waits to be tried again"
	}
	return "A timer"
}

// requestBody returns the text of a question, and for any other request its arguments.
func requestBody(p agent.Pending) string {
	if p.Kind == agent.WaitQuestion {
		var asked struct{ Question string }
		if err := json.Unmarshal(p.Arguments, &asked); err == nil {
			return screen.Visible(asked.Question)
		}
	}
	return screen.Value(p.Arguments)
}

// untilLabel returns the words before the time at which a wait ends by itself.
func untilLabel(kind agent.WaitKind) string {
	switch kind {
	case agent.WaitApproval:
		return "It is denied at"
	case agent.WaitQuestion, agent.WaitInDoubt:
		return "The reconciler is asked at"
	}
	return "The wait is over at"
}

// printCause prints the last line of a reason by itself. That line
// holds the remedy, which a long error must not push out of sight.
func printCause(s *screen.Screen, reason string) {
	const width = 500
	cause := reason
	var remedy string
	if i := strings.LastIndex(reason, "\n"); i >= 0 {
		cause, remedy = reason[:i], reason[i+1:]
	}
	s.Line("  Cause: %s", screen.Line(cause, width))
	if remedy != "" {
		s.Line("  %s", screen.Line(remedy, width))
	}
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime + " MST") }
