package runtime_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/test/support/faultstore"
)

func TestAForkStartsBetweenTurnsAndOwnsNoneOfTheOriginalsCalls(t *testing.T) {
	inWorld(t, func(w *world) {
		refund := newProbe("refund", hangFirst, agent.AtMostOnce())
		p := w.start(testAgent(at.Script(at.Say("one"), at.Call("refund", ""), at.Call("refund", ""), at.Echo()),
			refund.Tool))
		must(w.call(p, "1"))
		w.cast(p, "2")
		_, err := p.Fork(w.ctx, "a", 2, "")
		is(w, err, legion.ErrInvalid)
		early := must(p.Fork(w.ctx, "a", 0, ""))
		equal(w, "early fork", roles(w.show(p, early.AgentID)), []agent.Role{"user", "assistant"})

		is(w, p.Cancel(w.ctx, "a"), nil)
		synctest.Wait()
		// The doubt is not in the first turn, and so does not bar a fork of that.
		must(p.Fork(w.ctx, "a", 1, ""))
		is(w, p.Resolve(w.ctx, "a", w.show(p, "a").Pending[0].ID, legion.Resolution{Fail: true}), nil)
		synctest.Wait()
		equal(w, "status", must(p.Fork(w.ctx, "a", 2, "b")).Status, legion.Idle)
		reply := must(p.Agent("test", "b").Call(w.ctx, "3"))
		equal(w, "reply", []any{reply.Turn, reply.Text, len(reply.Pending)}, []any{int64(3), "ok", 0})
		equal(w, "keys", refund.keys(), 2)
		_, err = p.Fork(w.ctx, "a", 1, "b")
		is(w, err, legion.ErrIDTaken)
	})
}

func TestPruneRemovesOnlyOldIdleTrees(t *testing.T) {
	inWorld(t, func(w *world) {
		gated := worker(newProbe("gated", nil, agent.NeedsApproval()).Tool)
		p := w.start(delegating("test", 2, &agent.Agent{Name: "child", Model: at.Echo()}), gated)
		must(w.call(p, "old"))
		must(p.Agent("worker", "waiting").Call(w.ctx, "old"))
		w.pass(10 * time.Minute)
		must(p.Agent("test", "recent").Call(w.ctx, "new"))
		equal(w, "pruned", must(p.Prune(w.ctx, 5*time.Minute)), 1)
		equal(w, "left", len(must(p.List(w.ctx, legion.Filter{SubAgents: true})).Items), 4)
		is(w, p.Delete(w.ctx, "a"), legion.ErrNotFound)
		_, err := p.Prune(w.ctx, 0)
		is(w, err, legion.ErrInvalid)
	})
}

func TestListPagesNewestFirst(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(testAgent(at.Echo()))
		for i := range 4 {
			must(p.Agent("test", fmt.Sprint("c", i)).Call(w.ctx, "hi"))
		}
		first := must(p.List(w.ctx, legion.Filter{Limit: 2}))
		second := must(p.List(w.ctx, legion.Filter{Limit: 2, Cursor: first.Next}))
		equal(w, "pages", []string{first.Items[0].AgentID, second.Items[1].AgentID, second.Next},
			[]string{"c3", "c0", ""})
		equal(w, "search", len(must(p.List(w.ctx, legion.Filter{Search: "2"})).Items), 1)
		for _, bad := range []legion.Filter{{Status: "busy"}, {Cursor: "x"}, {Limit: 1001}} {
			_, err := p.List(w.ctx, bad)
			is(w, err, legion.ErrInvalid)
		}
	})
}

// follow collects what a follower sees, as "3 model_replied" or a piece of text, until the sequence ends.
func (w *world) follow(p *process, after int64) (seen *[]string, ended chan error) {
	seen, ended = new([]string), make(chan error, 1)
	go func() {
		for e, err := range p.Events(w.ctx, "a", after) {
			switch {
			case err != nil:
				ended <- err
			case e.Seq == 0:
				*seen = append(*seen, string(e.Data))
			default:
				*seen = append(*seen, fmt.Sprint(e.Seq, " ", e.Type))
			}
		}
	}()
	return seen, ended
}

func TestEventsReplayThenFollowInAnotherProcessAcrossAnOutage(t *testing.T) {
	inWorld(t, func(w *world) {
		typing := func(_ context.Context, req agent.Request) (agent.Response, error) {
			for _, piece := range []string{"do", "ne"} {
				time.Sleep(time.Second)
				req.OnText(piece)
			}
			time.Sleep(time.Second)
			return agent.Response{}, nil
		}
		owner := w.start(testAgent(at.Script(at.Call("work", ""), typing), newProbe("work", taking(time.Second)).Tool))
		reader := w.start()
		w.cast(owner, "go")
		seen, ended := w.follow(reader, 1)
		w.pass(3500 * time.Millisecond)
		reader.cut.Store(true)
		w.pass(5 * time.Second)
		reader.cut.Store(false)
		w.pass(time.Second)
		is(w, owner.Delete(w.ctx, "a"), nil)
		is(w, <-ended, legion.ErrNotFound)
		equal(w, "events", *seen, []string{
			"2 model_replied",
			"3 call_started",
			"4 call_ended",
			`{"text":"do"}`,
			`{"text":"ne"}`,
			"5 model_replied",
			"6 turn_ended",
		})
	})
}

func TestAnEventIsPublishedOnlyAfterItsCommitAndAPanickingObserverIsContained(t *testing.T) {
	inWorld(t, func(w *world) {
		events := make(chan legion.Event, 10)
		p := w.startWith(legion.Config{Agents: []*agent.Agent{testAgent(at.Echo())}, OnEvent: func(e legion.Event) {
			events <- e
			panic("observer")
		}})
		p.intercept(func(call faultstore.Call, apply func() error) error {
			if len(call.Posts) > 0 {
				time.Sleep(time.Second)
				equal(w, "events before the commit", len(events), 0)
			}
			return apply()
		})
		equal(w, "reply", must(w.call(p, "hi")).Text, "hi")
		equal(w, "events", len(events), 4)
		equal(w, "first", <-events, must(p.Journal(w.ctx, "a", 0, 1))[0])
	})
}

func TestDeleteKeepsTheRecordOfACallInDoubtUnlessForced(t *testing.T) {
	inWorld(t, func(w *world) {
		define := func() *agent.Agent {
			return testAgent(callThenEcho("pay"), newProbe("pay", hangFirst, agent.AtMostOnce()).Tool)
		}
		first := w.start(define())
		w.cast(first, "go")
		w.lose(first)
		p := w.startWith(legion.Config{Agents: []*agent.Agent{define()}})
		w.pass(time.Minute)
		is(w, p.Delete(w.ctx, "a"), legion.ErrInDoubt)
		equal(w, "recovered", must(p.Recover(w.ctx, "a")).Status, legion.Waiting)
		is(w, p.Delete(w.ctx, "a"), legion.ErrInDoubt)
		is(w, p.Delete(w.ctx, "a", legion.Force()), nil)
		is(w, p.Delete(w.ctx, "a"), legion.ErrNotFound)
	})
}
