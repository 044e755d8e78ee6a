package runtime_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/delivery"
	"github.com/legion-go/legion/store"
)

// refusesDeletion checks that conversation "a" goes only by force, and that the refusal names each part.
func refusesDeletion(w *world, p *process, parts ...string) {
	w.Helper()
	err := p.Delete(w.ctx, "a")
	is(w, err, legion.ErrUnfinished)
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			w.Errorf("%q does not name %q", err, part)
		}
	}
	is(w, p.Delete(w.ctx, "a", legion.Force()), nil)
	is(w, p.Delete(w.ctx, "a"), legion.ErrNotFound)
}

func TestDeleteKeepsWhatAConversationWaitsOn(t *testing.T) {
	gated := func() agent.Tool { return newProbe("pay", nil, agent.NeedsApproval()).Tool }
	asking := &agent.Agent{Name: "test", AskHuman: true, Model: at.Call("ask_human", `{"question":"Which?"}`)}
	busy := &agent.ModelError{Err: errors.New("busy"), Retryable: true, RetryAfter: 48 * time.Hour}
	for name, c := range map[string]struct {
		agent *agent.Agent
		want  string
	}{
		"an approval":            {testAgent(callThenEcho("pay"), gated()), "an open approval of pay"},
		"a sub-agent's approval": {delegating("test", 1, worker(gated())), "an open approval of pay"},
		"a question":             {asking, "an open question"},
		"a turn that is put off": {testAgent(at.Fail(busy)), "an unfinished turn"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				p := w.start(c.agent)
				w.cast(p, "go")
				synctest.Wait()
				w.cast(p, "never mind")
				synctest.Wait()
				refusesDeletion(w, p, c.want+" and an unread message")
			})
		})
	}
}

func TestDeleteKeepsAnUnsentDelivery(t *testing.T) {
	for _, failure := range []error{delivery.Reject(errors.New("gone")), agent.NotDone(errors.New("down"))} {
		t.Run(failure.Error(), func(t *testing.T) {
			inWorld(t, func(w *world) {
				p := w.startWith(newMailbox(func(int) error { return failure }).config(testAgent(at.Echo())))
				must(w.call(p, "go"))
				synctest.Wait()
				refusesDeletion(w, p, "an unsent delivery to "+w.latestDelivery(p).Channel)
			})
		})
	}
}

// racingStore lets something happen between the checks of a deletion and the deletion.
type racingStore struct {
	store.Store
	first func()
}

func (s *racingStore) Delete(ctx context.Context, d store.Delete) error {
	s.first()
	return s.Store.Delete(ctx, d)
}

func TestDeleteKeepsAMessageThatArrivesMeanwhile(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(testAgent(at.Echo()))
		must(w.call(p, "first"))
		racing := &racingStore{Store: w.store, first: func() {
			must(p.Agent("test", "a").Cast(w.ctx, "second", legion.Via(w.store)))
		}}
		operator := must(legion.Start(w.ctx, legion.Config{Store: racing, OnDemand: true}))
		defer operator.Close()
		is(w, p.Close(), nil)
		is(w, operator.Delete(w.ctx, "a"), legion.ErrUnfinished)
	})
}

func TestDeleteTakesAFailedTurn(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(testAgent(at.Fail(&agent.ModelError{Err: errors.New("no such model")})))
		_, err := w.call(p, "go")
		is(w, err, legion.ErrFailed)
		is(w, p.Delete(w.ctx, "a"), nil)
	})
}
