package step

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
)

func (r *Run) startWait(c *call, w event.WaitStarted) {
	n := c.node
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d", n.uid, n.seq))
	w.Call, w.Tool, w.Request = c.id, c.tool, fmt.Sprintf("req_%x", sum[:6])
	if mended := shown(c.arguments); !bytes.Equal(mended, shown(c.written)) {
		// Whoever shows the request has no schema to mend them by.
		w.Arguments = mended
	}
	r.emit(n, &w)
	if c.snippet != nil && c.snippet.script.ended != nil {
		n.ready = append(n.ready, c.snippet)
	}
	// A person is needed, unless a timer or a reconciler may settle it first.
	if w.Kind == agent.WaitApproval || w.Until.IsZero() {
		r.announced = append(r.announced, c)
	}
}

// awaitApproval reports whether c now waits for approval.
func (r *Run) awaitApproval(c *call, t *tool) bool {
	if c.approved {
		return false
	}
	needs, reason := t.needsApproval(c.arguments)
	if needs {
		w := event.WaitStarted{Kind: agent.WaitApproval, Reason: reason}
		if t.ApprovalTimeout > 0 {
			w.Until = r.now.Add(t.ApprovalTimeout)
		}
		r.startWait(c, w)
	}
	return needs
}

// sleepArguments is how a call of sleep is journaled.
type sleepArguments struct {
	Milliseconds int64 `json:"ms"`
}

func (r *Run) startTimer(c *call) {
	var args sleepArguments
	if err := json.Unmarshal(c.arguments, &args); err != nil {
		r.refuse(c, err.Error())
		return
	}
	r.startWait(c, event.WaitStarted{Kind: agent.WaitTimer, Until: c.madeAt.Add(time.Duration(args.Milliseconds) * time.Millisecond)})
}

// fireTimers acts on the waits of some kinds that are due by a time, earliest first.
func (r *Run) fireTimers(n *node, by time.Time, kinds ...agent.WaitKind) {
	var due []*call
	for c := range n.timed {
		if !c.running && !c.wait.due.After(by) && slices.Contains(kinds, c.wait.Kind) {
			due = append(due, c)
		}
	}
	slices.SortFunc(due, func(a, b *call) int { return cmp.Or(a.wait.due.Compare(b.wait.due), byAge(a, b)) })
	for _, c := range due {
		switch {
		case c.awaitsRetry():
			r.resend(c, "timer")
		case c.wait.Kind == agent.WaitTimer:
			r.end(c, event.CallEnded{})
		case c.wait.Kind == agent.WaitApproval:
			r.decide(c, journal.Settlement{Decision: event.Deny, By: "timeout", Reason: "nobody approved it in time"})
		default:
			r.askReconciler(c)
		}
	}
}

func (r *Run) settle(s *journal.Settlement) {
	for _, n := range r.nodes {
		if c := n.waits[s.Request]; c != nil && c.wait.Kind == s.Decision.Settles() {
			r.decide(c, *s)
			return
		}
	}
	r.warn(r.root, "decision came too late", fmt.Sprintf("%s of %s by %q: the request was already over", s.Decision, s.Request, s.By))
}

// decide ends c's wait. An approval or a retry leaves the call to run.
func (r *Run) decide(c *call, s journal.Settlement) {
	r.stop(c)
	r.emit(c.node, &event.WaitEnded{Call: c.id, Request: c.wait.Request, Decision: s.Decision, By: s.By, Reason: s.Reason})
	because := ""
	if s.Reason != "" {
		because = ": " + s.Reason
	}
	switch s.Decision {
	case event.Deny:
		r.refuse(c, "not run: approval was denied"+because)
	case event.Fail:
		r.refuse(c, "the call did not take effect"+because)
	case event.Answer, event.Done:
		r.succeed(c, agent.Output{Value: s.Value})
	}
}
