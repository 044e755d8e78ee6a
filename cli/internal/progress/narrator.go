// Package progress tells a person what a run is doing, from its events.
package progress

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/cli/internal/screen"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/outcome"
	"github.com/legion-go/legion/internal/text"
)

// Note is one line about an entry: a mark, what it concerns, and a detail that may be long and is not cleaned.
type Note struct {
	Mark            string
	Style           screen.Style
	Subject, Detail string
}

// Format returns the note as a line for s, with at most width characters of its detail.
func (n Note) Format(s *screen.Screen, width int) string {
	line := s.Paint(n.Style, n.Mark) + " " + screen.Line(n.Subject, 100)
	if n.Detail != "" {
		line += " " + s.Paint(screen.Dim, screen.Line(n.Detail, width))
	}
	return line
}

// Narrator describes entries. It remembers the tool of each open call, which the entry that ends it lacks.
type Narrator struct{ tools map[call]string }

type call struct{ agentID, id string }

// Decode returns an event's data, or nil if that cannot be read.
func Decode(e legion.Event) event.Data {
	entry, _ := e.Decode()
	return entry
}

// Steps describes the work that an entry of an agent records: calls, waits, retries and recoveries.
func (n *Narrator) Steps(agentID string, entry event.Data) []Note {
	switch e := entry.(type) {
	case *event.ModelReplied:
		var notes []Note
		if e.HasRepair() {
			notes = append(notes, Note{"!", screen.Yellow, "request repaired:", e.Describe()})
		}
		if e.Truncated {
			notes = append(notes, Note{"!", screen.Yellow, "cut off at the output limit", ""})
		}
		for _, c := range e.Calls {
			notes = append(notes, n.begin(call{agentID, c.Call}, c.Name, c.Arguments))
		}
		return notes
	case *event.CallMade:
		return []Note{n.begin(call{agentID, e.Call}, cmp.Or(e.Tool, "sleep"), string(e.Arguments))}
	case *event.CallEnded:
		return []Note{n.end(call{agentID, e.Call}, e)}
	case *event.AttemptFailed:
		return []Note{{"!", screen.Yellow, n.tool(call{agentID, e.Call}) + " is tried again under the same key:", e.Error}}
	case *event.WaitEnded:
		return []Note{{"•", screen.Cyan, n.tool(call{agentID, e.Call}) + ": " + string(e.Decision), byWhom(e.By, e.Reason)}}
	case *event.Recovered:
		return []Note{n.recovered(agentID, e)}
	}
	if note, ok := describe(entry); ok {
		return []Note{note}
	}
	return nil
}

func (n *Narrator) begin(c call, tool, arguments string) Note {
	if n.tools == nil {
		n.tools = map[call]string{}
	}
	n.tools[c] = tool
	return Called(tool, arguments)
}

// Called describes a call: by its arguments, or for a snippet by its code.
func Called(tool, arguments string) Note {
	var snippet struct{ Code string }
	if tool == "run_code" && json.Unmarshal([]byte(arguments), &snippet) == nil {
		arguments = snippet.Code
	}
	return Note{"→", screen.Cyan, tool, screen.Visible(arguments)}
}

func (n *Narrator) end(c call, e *event.CallEnded) Note {
	defer delete(n.tools, c)
	switch {
	case e.Error == "":
		return Note{"✓", screen.Green, n.tool(c), text.Plain(e.Value)}
	case e.Outcome == outcome.Done:
		return Note{"!", screen.Yellow, n.tool(c), e.Error}
	default:
		return Note{"✗", screen.Red, n.tool(c), e.Error}
	}
}

func (n *Narrator) tool(c call) string { return cmp.Or(n.tools[c], "call "+c.id) }

func (n *Narrator) recovered(agentID string, e *event.Recovered) Note {
	note := Note{Mark: "↻", Style: screen.Yellow, Subject: "recovered"}
	var steps []string
	for _, id := range e.Interrupted {
		if id == "model" {
			steps = append(steps, "the model's reply")
		} else {
			steps = append(steps, n.tool(call{agentID, id}))
		}
	}
	if len(steps) > 0 {
		note.Detail = "interrupted in " + strings.Join(steps, ", ")
	}
	return note
}

func describe(entry event.Data) (Note, bool) {
	switch e := entry.(type) {
	case *event.WaitStarted:
		detail := string(e.Kind)
		if e.Kind == agent.WaitTimer {
			detail += " until " + e.Until.Local().Format(time.TimeOnly)
		}
		return Note{"…", screen.Yellow, cmp.Or(e.Tool, "sleep") + " waits:", detail}, true
	case *event.TaskStarted:
		return Note{"…", screen.Cyan, e.Tool + " goes on in the background", ""}, true
	case *event.TaskLost:
		return Note{"✗", screen.Red, "background task lost", e.Reason}, true
	case *event.Reconciled:
		return Note{"•", screen.Yellow, "the reconciler says " + string(e.Status), e.Error}, true
	case *event.ModelFailed:
		return Note{"!", screen.Yellow, describeFailure(e), e.Error}, true
	case *event.ModelProbed:
		return Note{"•", screen.Cyan, "a harmless request was taken", ""}, true
	case *event.ReplyRejected:
		return Note{"!", screen.Yellow, "reply sent back for correction", e.Reason}, true
	case *event.Resumed:
		return Note{"↻", screen.Yellow, "resumed", ""}, true
	case *event.Summarized:
		note := Note{"•", screen.Cyan, fmt.Sprintf("summarised turns up to %d", e.Through), ""}
		if e.Trial {
			note.Detail = "kept only if the request is then taken"
		}
		return note, true
	}
	return Note{}, false
}

func describeFailure(e *event.ModelFailed) string {
	failed := cmp.Or(e.Model, "the model") + " failed"
	switch {
	case e.Fallback != "":
		return failed + "; " + e.Fallback + " takes over"
	case !e.RetryAt.IsZero():
		return failed + "; next try at " + e.RetryAt.Local().Format(time.TimeOnly)
	case e.HasRepair():
		return "refused; trying with " + e.Describe()
	default:
		return failed
	}
}

// All describes any event with at least one note.
func (n *Narrator) All(ev legion.Event) []Note {
	entry := Decode(ev)
	notes := n.Steps(ev.AgentID, entry)
	switch e := entry.(type) {
	case *event.TurnStarted:
		return []Note{{"▶", screen.Bold, fmt.Sprintf("turn %d", e.Turn), e.Content}}
	case *event.TurnEnded:
		return []Note{{"■", screen.Bold, fmt.Sprintf("turn %d %s", e.Turn, e.Outcome), byWhom(e.By, e.Reason)}}
	case *event.TurnFailed:
		return []Note{{"✗", screen.Red, fmt.Sprintf("turn %d failed", e.Turn), e.Error}}
	case *event.WaitStarted:
		notes[0].Detail += " " + e.Request
	case *event.ModelReplied:
		if e.Text != "" {
			notes = append([]Note{{"•", screen.Cyan, "assistant", e.Text}}, notes...)
		}
	}
	if len(notes) == 0 {
		return []Note{{"•", screen.Dim, ev.Type, string(ev.Data)}}
	}
	return notes
}

func byWhom(by, reason string) string {
	switch {
	case by == "":
		return reason
	case reason == "":
		return "by " + by
	}
	return "by " + by + ": " + reason
}
