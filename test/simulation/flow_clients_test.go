package simulation

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/store"
)

// The other systems that workflows and agents wait for, and the operator who deploys a bad release.

// signal is one that Legion acknowledged at a time.
type signal struct {
	name, value string
	at          time.Time
}

// completion is the last answer to a job's result. refusal is nil if that was accepted.
type completion struct {
	effect
	refusal error
}

// insist repeats a request, to one process after another, until it is accepted or refused for good.
func (w *world) insist(n int, not *process, request func(*process) error) error {
	for ; time.Since(w.began) < patience; n++ {
		if p := w.pick(n, not); p != nil {
			err := request(p)
			if err == nil || errors.Is(err, legion.ErrSettled) || errors.Is(err, legion.ErrKeyReused) {
				return err
			}
		}
		not = nil
		time.Sleep(100 * time.Millisecond)
	}
	return errors.New("no process answered")
}

// sendSignals sends those of one name in order. They are spread out, so that some come before their wait.
func (w *world) sendSignals(name string) {
	for _, value := range w.scenario.signalsFor(name) {
		time.Sleep(8 * w.scenario.lasts(value))
		w.signal(name, value, nil)
	}
}

// signal sends one signal, and once that is acknowledged sends it again under its key, through the next process.
func (w *world) signal(name, value string, not *process) {
	send := func(p *process) error { return p.Signal(w.ctx, rootOf(name), name, value, legion.Key(value)) }
	if w.insist(0, not, send) != nil {
		return
	}
	w.record.with(func(int) { w.record.signals = append(w.record.signals, signal{name, value, time.Now()}) })
	if err := w.insist(1, nil, send); err != nil {
		w.record.complain(1, "the signal %q was accepted, and its resend got: %v", value, err)
	}
}

// postResult is the system behind a job. It posts the result twice.
func (w *world) postResult(e effect) {
	switch w.scenario.mishaps[e.label] {
	case neverPosts:
		return
	case overtakes:
	default:
		time.Sleep(10 * w.scenario.lasts(e.label))
	}
	complete := func(p *process) error {
		_, err := p.Complete(w.ctx, e.key, legion.Completion{Result: fmt.Appendf(nil, "%q", resultOf(e.label))})
		return err
	}
	refusal := w.insist(0, nil, complete)
	w.record.with(func(int) { w.record.completions = append(w.record.completions, completion{e, refusal}) })
	if refusal != nil {
		return
	}
	if err := w.insist(1, nil, complete); err != nil {
		w.record.complain(1, "the result of %s was accepted, and its resend got: %v", e.label, err)
	}
}

// deployBadRelease replaces the processes one after another, and later rolls back in the same way. It begins once the
// round has calls in its journal. Sooner, the bad code would be the one that fits.
func (w *world) deployBadRelease() {
	const pause = time.Second
	for _, isBad := range []bool{true, false} {
		w.mu.Lock()
		w.deploysBad = isBad
		w.mu.Unlock()
		for p := w.outdated(); p != nil; p = w.outdated() {
			w.record.with(func(int) { w.record.stopped[p.number] = true })
			w.start()
			w.do(func() { _ = p.Close() })
			time.Sleep(pause)
		}
		time.Sleep(pause)
	}
}

// outdated marks as leaving a process that does not have the release which is being deployed, and returns it or nil.
func (w *world) outdated() *process {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, p := range w.processes {
		if p.Runtime != nil && !p.leaving && p.isBad != w.deploysBad {
			p.leaving = true
			return p
		}
	}
	return nil
}

// noticeEffect has the outside world react to an effect that has just been applied.
func (w *world) noticeEffect(e effect, isFirst bool) {
	if isJob(e.kind) && isFirst {
		w.do(func() { w.postResult(e) })
	}
	if e.label == w.scenario.cancelsAt && isFirst {
		w.do(func() { w.cancel(nil) })
	}
	if bad := w.scenario.bad.round; bad != "" && callerOf(e.label) == bad {
		w.badDeploy.Do(func() { w.do(w.deployBadRelease) })
	}
}

// checkWaitersHoldNothing looks for a workflow that has been let go, and whose function still has a goroutine.
// After a fault, a process may not know yet that its write has let the run go.
func (w *world) checkWaitersHoldNothing(heads []store.Head) {
	var holders []string
	w.record.with(func(int) {
		for _, h := range heads {
			if h.Status != store.Running && w.record.inCode[h.ID] > 0 && !w.record.hadFault {
				holders = append(holders, h.ID)
			}
		}
	})
	slices.Sort(holders)
	for _, id := range holders {
		w.record.complain(7, "%s has been let go, and its code still has a goroutine", id)
	}
}
