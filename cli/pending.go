package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/cli/internal/screen"
)

// settleCommands returns the commands that settle a request of a run.
func (c *call) settleCommands(id string, p agent.Pending) []string {
	request := "--request " + p.ID
	switch p.Kind {
	case agent.WaitApproval:
		return []string{c.commandLine("approve", id, request), c.commandLine("deny", id, request)}
	case agent.WaitQuestion:
		return []string{c.commandLine("answer", id, "TEXT", request)}
	case agent.WaitInDoubt:
		return []string{c.commandLine("resolve", id, request, "--result JSON"),
			c.commandLine("resolve", id, request, "--retry"), c.commandLine("resolve", id, request, "--fail")}
	}
	return []string{c.commandLine("resume", id)}
}

// printWaits prints what an agent waits on, and how to settle it. The queued
// messages come first, since one of them may take the request back.
func (c *call) printWaits(s *screen.Screen, id string, pending []agent.Pending, queued []legion.Queued) {
	printQueued(s, queued)
	for _, p := range pending {
		s.Line("")
		printRequest(s, id, p)
		for _, command := range c.settleCommands(id, p) {
			s.Line("  %s", s.Paint(screen.Bold, screen.Clean(command)))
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
	title, body, until := "A timer", screen.Value(p.Arguments), "The reconciler is asked at"
	switch p.Kind {
	case agent.WaitApproval:
		title, until = p.Tool+" needs approval", "It is denied at"
	case agent.WaitQuestion:
		var asked struct{ Question string }
		if title = "A question"; json.Unmarshal(p.Arguments, &asked) == nil {
			body = screen.Visible(asked.Question)
		}
	case agent.WaitInDoubt:
		title = p.Tool + " is in doubt: it may or may not have taken effect"
	default:
		if p.Reason != "" {
			title = p.Tool + " waits to be tried again"
		}
		until = "A server carries the run on, or else this command, from"
	}
	s.Line("%s %s", screen.Clean(title), s.Paint(screen.Dim, "("+p.ID+")"))
	s.Line("%s", screen.Indent(body, "  │ "))
	if p.AgentID != id {
		s.Line("  From sub-agent %s", p.AgentID)
	}
	if p.Reason != "" {
		// A remedy has the last line, which a long error must not push out of sight.
		cause, last := p.Reason, ""
		if i := strings.LastIndex(cause, "\n"); i >= 0 {
			cause, last = cause[:i], cause[i+1:]
		}
		s.Line("  Cause: %s", screen.Line(cause, 500))
		if last != "" {
			s.Line("  %s", screen.Line(last, 500))
		}
	}
	if p.Kind == agent.WaitInDoubt {
		s.Line("  Look it up by its idempotency key, %s", p.Key)
		s.Line("  Give --result if it took effect. Both --retry and --fail say that it did not.")
	}
	if !p.Until.IsZero() {
		s.Line("  %s %s", until, localTime(p.Until))
	}
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime + " MST") }
