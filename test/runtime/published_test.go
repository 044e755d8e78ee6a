package runtime_test

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/test/support/faultstore"
)

// answerReleasesLate has the store apply each write that lets a run go, and answer only after a delay.
// Meanwhile a reader finds more in the store than the run's actor knows of.
func answerReleasesLate(p *process, delay time.Duration) {
	p.intercept(func(call faultstore.Call, apply func() error) error {
		err := apply()
		if slices.ContainsFunc(call.Writes, func(w store.Write) bool { return w.Release }) {
			time.Sleep(delay)
		}
		return err
	})
}

func TestWaitReturnsOnlyOnceOnEventHasSeenWhatItReports(t *testing.T) {
	pay := newProbe("pay", nil, agent.NeedsApproval())
	for lastEvent, definition := range map[string]*agent.Agent{
		"turn_ended":   testAgent(at.Echo()),
		"wait_started": testAgent(callThenEcho("pay"), pay.Tool),
		"turn_failed":  testAgent(at.Fail(&agent.ModelError{Err: errors.New("no such model")})),
	} {
		t.Run(lastEvent, func(t *testing.T) {
			inWorld(t, func(w *world) {
				var seen atomic.Bool
				p := w.startWith(legion.Config{Agents: []*agent.Agent{definition}, OnEvent: func(e legion.Event) {
					if e.Type == lastEvent {
						seen.Store(true)
					}
				}})
				answerReleasesLate(p, time.Second)
				w.cast(p, "go")
				equal(w, "stored", len(w.events(p, "a", lastEvent)), 1)
				equal(w, "seen before the store answers", seen.Load(), false)

				reply, _ := p.Wait(w.ctx, "a", 1)
				equal(w, "turn", reply.Turn, 1)
				equal(w, "seen when Wait returns", seen.Load(), true)
			})
		})
	}
}

func TestWaitDoesNotWaitForAWriteThatItHasNotSeen(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(testAgent(at.Echo()))
		must(w.call(p, "first"))
		synctest.Wait()
		p.intercept(func(call faultstore.Call, apply func() error) error {
			if call.Method == "Commit" {
				time.Sleep(time.Second)
			}
			return apply()
		})
		w.cast(p, "second")

		began := time.Now()
		contains(w, must(p.Wait(w.ctx, "a", 1)).Text, "first")
		equal(w, "time waited", time.Since(began), 0)
	})
}
