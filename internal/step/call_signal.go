package step

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/internal/program"
)

// receiveSignal journals a signal on the root. An agent's wait takes it at once, and a workflow's when it is awaited.
func (r *Run) receiveSignal(signal event.SignalReceived) {
	signal.ID = r.root.seq + 1
	r.emit(r.root, &signal)
	var oldest *call
	for _, n := range r.nodes {
		for _, c := range inOrder(n.waits) {
			takes := !c.isOfWorkflow() && c.wait.Kind == agent.WaitSignal && c.mayTake(&signal)
			if takes && (oldest == nil || c.wait.since.Before(oldest.wait.since)) {
				oldest = c
			}
		}
	}
	if oldest != nil {
		r.takeSignal(oldest, signal)
	}
}

// mayTake reports that a signal is for c's wait, and came before its timeout.
func (c *call) mayTake(signal *event.SignalReceived) bool {
	isInTime := c.wait.Until.IsZero() || !signal.At.After(c.wait.Until)
	return signal.Name == c.wait.Signal && (signal.To == "" || signal.To == c.node.id) && isInTime
}

// signalFor returns the oldest of the signals that are kept that c's wait can take, or nil.
func (r *Run) signalFor(c *call) *event.SignalReceived {
	if c.wait.Kind != agent.WaitSignal {
		return nil
	}
	for i := range r.root.signals {
		if signal := &r.root.signals[i]; c.mayTake(signal) && r.fits(signal, c) {
			return signal
		}
	}
	return nil
}

// fits reports that the code which made c can read a signal. One that it cannot stays kept, for code that can.
func (r *Run) fits(signal *event.SignalReceived, c *call) bool {
	if !c.isOfWorkflow() {
		return true
	}
	if slices.Contains(c.misfits, signal.ID) {
		return false
	}
	if err := panics.Try(func() error { return c.own.fits(signal.Value) }); err != nil {
		c.misfits = append(c.misfits, signal.ID)
		if isFirst := len(c.misfits) == 1; isFirst {
			const format = "the signal %q of entry %d does not fit the type that the workflow reads it as"
			r.warn(c.node, "signal passed over", fmt.Sprintf(format, signal.Name, signal.ID))
		}
		return false
	}
	return true
}

// startSignalWait has a call wait for a signal. Its timeout counts from when the call was made.
func (r *Run) startSignalWait(c *call) {
	var args program.WaitFor
	if err := json.Unmarshal(c.arguments, &args); err != nil {
		r.refuse(c, err.Error())
		return
	}
	started := event.WaitStarted{Kind: agent.WaitSignal, Signal: args.Signal}
	if args.TimeoutSeconds > 0 {
		timeout := time.Duration(min(args.TimeoutSeconds, mostWaitSeconds) * float64(time.Second))
		started.Until = c.madeAt.Add(timeout).Round(time.Millisecond)
	}
	r.startWait(c, started)
	if c.isOfWorkflow() {
		return
	}
	if signal := r.signalFor(c); signal != nil {
		r.takeSignal(c, *signal)
	}
}

// mostWaitSeconds is a hundred years, which a [time.Duration] can still hold.
const mostWaitSeconds = 100 * 365 * 24 * 60 * 60

func (r *Run) takeSignal(c *call, signal event.SignalReceived) {
	r.emit(r.root, &event.SignalTaken{ID: signal.ID, AgentID: c.node.id, Call: c.id})
	r.endWithResult(c, event.CallEnded{Output: agent.Output{Value: signal.Value}})
}

func (r *Run) signalTimedOut(c *call) {
	waited := c.wait.Until.Sub(c.madeAt)
	r.end(c, event.CallEnded{
		Error:   fmt.Sprintf("the signal did not come within %v", waited),
		Outcome: event.CallNotDone,
		Cause:   event.CallTimedOut,
	})
}

func (n *node) applySignalTaken(e *event.SignalTaken) {
	i := slices.IndexFunc(n.signals, func(kept event.SignalReceived) bool { return kept.ID == e.ID })
	if i >= 0 {
		n.signals = slices.Delete(n.signals, i, i+1)
	}
}

// Signals returns the signals that no wait has taken, oldest first.
func (r *Run) Signals() []event.SignalReceived { return r.root.signals }
