// Package workflowtest runs a workflow in a test, on a clock that moves only when the test says so.
// Two weeks of waiting take a few milliseconds:
//
//	run := workflowtest.Start(t, returns, Order{ID: "1017"}, workflowtest.Options{})
//	run.Pass(13 * 24 * time.Hour)
//	run.Signal("parcel arrived", Parcel{})
//	receipt, err := run.Result()
//
// Every decision is made by the runtime's own code, so retries, timeouts, doubt and compensation are as in production.
// Each method returns once the run is at rest: it has ended, or only time or the test can move it.
//
// Steps, tools and models really run, so give the workflow fakes, such as the models of package agenttest. They run
// one at a time on the test's goroutine, in the order of their calls, and take none of the clock's time. So one must
// not wait for another. To have a step end with no answer, return [context.DeadlineExceeded] from it.
//
// The workflow is brought back from its journal at each rest, as after a crash, and is replayed several times when it
// has ended. Code that is not deterministic then fails the test, as does code that panics. It is also brought back
// before a step that has the name of an earlier one, so a loop whose order changes does an item twice here too.
package workflowtest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/gotype"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/program"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/workflow"
)

// Options has what a workflow needs besides its input. The zero value suits one that has no agents or children.
type Options struct {
	// Agents stand in, by name, for those that the workflow asks. Give them a model that is scripted.
	Agents []*agent.Agent
	// Workflows are those that it runs as children, and those that its agents have as tools.
	Workflows []workflow.Definition
	// ID is the id that it runs under. Default "test".
	ID       string
	Metadata map[string]string
	// Identity is whom it runs for. Its steps read that with agent.CallFrom.
	Identity agent.Identity
	// Now is when it starts. Default 2030-01-01 at midnight, UTC.
	Now time.Time
}

// Run is a workflow under test. A method that cannot do what it is asked fails the test, and says what the run waits
// for. Use it only from the test's goroutine.
type Run[Out any] struct {
	t      testing.TB
	driver *driver
}

// Start starts a workflow, and runs it until it is at rest. A run holds no goroutine then, and needs no cleanup.
func Start[In, Out any](t testing.TB, w *workflow.Workflow[In, Out], input In, options Options) *Run[Out] {
	t.Helper()
	r := &Run[Out]{t: t}
	encoded := r.encode("the input", input)
	var err error
	r.driver, err = newDriver(t, w, encoded, options)
	r.check(err)
	r.check(r.driver.pass(0))
	return r
}

// Now returns the time on the run's clock.
func (r *Run[Out]) Now() time.Time { return r.driver.now }

// Pass lets time pass. Every sleep, timeout and retry that is due by then comes at its own time, in order.
func (r *Run[Out]) Pass(d time.Duration) {
	r.t.Helper()
	if d < 0 {
		r.t.Fatalf("workflowtest: Pass was given %v, but time does not go back", d)
	}
	r.check(r.driver.pass(d))
}

// Signal sends a signal. As in production, it is kept until a wait for its name takes it.
func (r *Run[Out]) Signal(name string, value any) {
	r.t.Helper()
	r.check(program.CheckName(name))
	r.checkOpen(fmt.Sprintf("the signal %q", name))
	sent := &event.SignalReceived{Name: name, Value: r.encode("the signal's value", value), At: r.Now()}
	r.check(r.driver.post(journal.Signal{Sent: sent}))
}

// Cancel cancels the workflow, whose compensations then run.
func (r *Run[Out]) Cancel() {
	r.t.Helper()
	r.checkOpen("a cancel")
	r.check(r.driver.post(journal.Signal{Cancel: &journal.Cancel{Turn: 1}}))
}

// Approve approves the oldest request for the approval, the step or the tool of a name.
// Like the other decisions, it finds those of the workflow's agents and children too.
func (r *Run[Out]) Approve(name string) {
	r.t.Helper()
	r.settle(name, journal.Settlement{Decision: event.Approve})
}

// Deny denies the request that [Run.Approve] would approve.
func (r *Run[Out]) Deny(name string) {
	r.t.Helper()
	r.settle(name, journal.Settlement{Decision: event.Deny})
}

// Answer answers the oldest question that an agent has asked with ask_human.
func (r *Run[Out]) Answer(answer string) {
	r.t.Helper()
	r.settle("ask_human", journal.Settlement{Decision: event.Answer, Value: r.encode("the answer", answer)})
}

// Resolve settles the oldest call in doubt of the step, the tool or the compensation of a name.
func (r *Run[Out]) Resolve(name string, resolution legion.Resolution) {
	r.t.Helper()
	var settlements []journal.Settlement
	if len(resolution.Result) > 0 {
		value := r.encode("the result", resolution.Result)
		settlements = append(settlements, journal.Settlement{Decision: event.Done, Value: value})
	}
	if resolution.Retry {
		settlements = append(settlements, journal.Settlement{Decision: event.Retry})
	}
	if resolution.Fail {
		settlements = append(settlements, journal.Settlement{Decision: event.Fail})
	}
	if len(settlements) != 1 {
		r.t.Fatalf("workflowtest: a resolution is exactly one of a result, retry and fail")
	}
	r.settle(name, settlements[0])
}

// Complete posts the outcome of the oldest call of a name that takes one. See [agent.Later].
func (r *Run[Out]) Complete(name string, completion legion.Completion) {
	r.t.Helper()
	if hasResult := len(completion.Result) > 0; hasResult == (completion.Error != "") {
		r.t.Fatalf("workflowtest: a completion is exactly one of a result and an error")
	}
	waiting := r.oldest(fmt.Sprintf("no call of %q waits for a result", name), func(p agent.Pending) bool {
		_, takes := r.driver.run.TakesResult(p.Key)
		return p.Tool == name && takes
	})
	posted := &journal.PostedResult{Key: waiting.Key, Error: completion.Error}
	if completion.Error == "" {
		posted.Value = r.encode("the result", completion.Result)
	}
	r.check(r.driver.post(journal.Signal{Result: posted}))
}

// Pending returns what the run waits for, oldest first.
func (r *Run[Out]) Pending() []agent.Pending { return r.driver.run.Pending() }

// Calls returns the names of the calls that the workflow and its child workflows have made, in order: steps, tools,
// agents, children, approvals, waits for signals and compensations. A sleep is "sleep". A call is listed once however
// often it was tried, and even if it never began. Markers, ids and the calls of an agent's model are not listed.
func (r *Run[Out]) Calls() []string { return slices.Clone(r.driver.calls) }

// Result returns how the workflow ended, and fails the test if it has not. The error matches [legion.ErrFailed] or
// [legion.ErrCancelled]. As in production, the workflow's own error is in it only as text.
func (r *Run[Out]) Result() (out Out, err error) {
	r.t.Helper()
	switch end := r.driver.end; {
	case end == nil:
		r.t.Fatalf("workflowtest: there is no result yet. %s", r.standing())
	case end.Outcome == event.Replied:
		r.check(gotype.DecodeKeepingNumbers(end.Result, &out))
	case end.Outcome == event.Failed:
		err = fmt.Errorf("%w: %s", legion.ErrFailed, end.Reason)
	case end.Reason != "":
		err = fmt.Errorf("%w: %s", legion.ErrCancelled, end.Reason)
	default:
		err = legion.ErrCancelled
	}
	return out, err
}

func (r *Run[Out]) settle(name string, s journal.Settlement) {
	r.t.Helper()
	kind := s.Decision.Settles()
	missing := fmt.Sprintf("%q has no open request of the kind %s", name, kind)
	s.Request = r.oldest(missing, func(p agent.Pending) bool { return p.Tool == name && p.Kind == kind }).ID
	r.check(r.driver.post(journal.Signal{Settle: &s}))
}

// oldest returns the first wait that matches. If there is none, it fails the test with the words missing.
func (r *Run[Out]) oldest(missing string, matches func(agent.Pending) bool) agent.Pending {
	r.t.Helper()
	pending := r.Pending()
	i := slices.IndexFunc(pending, matches)
	if i < 0 {
		r.t.Fatalf("workflowtest: %s. %s", missing, r.standing())
	}
	return pending[i]
}

func (r *Run[Out]) checkOpen(what string) {
	r.t.Helper()
	if r.driver.end != nil {
		r.t.Fatalf("workflowtest: %s comes too late. %s", what, r.standing())
	}
}

// standing says in a sentence how the run has ended, or what it waits for.
func (r *Run[Out]) standing() string {
	if end := r.driver.end; end != nil && end.Outcome == event.Replied {
		return "The workflow has ended with the result " + text.Clip(string(end.Result), 200)
	} else if end != nil {
		return strings.TrimSuffix(fmt.Sprintf("The workflow has ended as %s: %s", end.Outcome, end.Reason), ": ")
	}
	var waits []string
	for _, p := range r.Pending() {
		wait := fmt.Sprintf("%q (%s)", p.Tool, strings.TrimSuffix(string(p.Kind)+": "+p.Reason, ": "))
		if !p.Until.IsZero() {
			wait += fmt.Sprintf(" for another %v", p.Until.Sub(r.Now()))
		}
		waits = append(waits, wait)
	}
	if len(waits) == 0 {
		waits = append(waits, fmt.Sprintf("the retry of a model call in %v", r.driver.wakeAt.Sub(r.Now())))
	}
	return "The run waits for " + strings.Join(waits, ", and ")
}

func (r *Run[Out]) encode(what string, value any) json.RawMessage {
	r.t.Helper()
	encoded, err := gotype.Encode(value)
	if err == nil {
		encoded, err = text.JSON(encoded, limits.JSONDepth)
	}
	if err != nil {
		r.t.Fatalf("workflowtest: %s is not usable JSON: %v", what, err)
	}
	return encoded
}

func (r *Run[Out]) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("workflowtest: %v", err)
	}
}
