package runtime_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
)

// The server's tests try every method of a scope. These are of what only a Go program can ask of one.

func TestTheScopeOfAnEmptyIdentityRefusesEverything(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(testAgent(saysOK()))
		must(w.call(p, "hi"))
		nobody := p.As(legion.Identity{})
		_, err := nobody.Agent("test", "a").Call(w.ctx, "hi")
		is(w, err, legion.ErrInvalid)
		_, err = nobody.Show(w.ctx, "a")
		is(w, err, legion.ErrInvalid)
		_, err = nobody.List(w.ctx, legion.Filter{})
		is(w, err, legion.ErrInvalid)
		is(w, nobody.Cancel(w.ctx, "a"), legion.ErrInvalid)

		equal(w, "what an anonymous caller reads", must(p.Anonymous().Wait(w.ctx, "a", 1)).Text, "ok")
		_, err = p.Anonymous().List(w.ctx, legion.Filter{})
		is(w, err, legion.ErrForbidden)
		is(w, p.Anonymous().Cancel(w.ctx, "a"), legion.ErrForbidden)
	})
}

func TestAScopeSetsNothingThatToolsTrust(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(testAgent(saysOK()))
		values := map[string]string{"a": "b"}
		options := []legion.MessageOption{legion.For(bobOfAcme), legion.Metadata(values), legion.Labels(values)}
		for _, option := range options {
			_, err := p.As(annOfAcme).NewAgent("test").Cast(w.ctx, "hi", option)
			is(w, err, legion.ErrForbidden)
		}
		equal(w, "the conversations", len(must(p.List(w.ctx, legion.Filter{})).Items), 0)
	})
}

func TestAScopeReachesOnlyWhatIsExposedAtItsDoor(t *testing.T) {
	inWorld(t, func(w *world) {
		scope := w.start(testAgent(saysOK())).As(annOfAcme)
		equal(w, "the id", must(scope.Agent("test", "a").Cast(w.ctx, "hi")).AgentID, "a")
		elsewhere := scope.At(agent.Door("elsewhere"))
		is(w, elsewhere.Serves("test"), legion.ErrUndefined)
		_, err := elsewhere.Lookup(w.ctx, "a")
		is(w, err, legion.ErrNotFound)
		equal(w, "the list", len(must(elsewhere.List(w.ctx, legion.Filter{})).Items), 0)
	})
}

func TestAUserCannotGetRoundTheHookOnMessagesWithTheReasonForADenial(t *testing.T) {
	inWorld(t, func(w *world) {
		for id, isJudged := range map[string]bool{"plain": false, "judged": true} {
			buy := newProbe("buy", taking(0), agent.NeedsApproval(), agent.ApprovedBy(agent.ApproverUser))
			a := testAgent(callThenEcho("buy"), buy.Tool)
			if isJudged {
				a.Hooks.Message = func(context.Context, agent.Turn, agent.Message) (agent.Ruling, error) {
					return agent.Pass(), nil
				}
			}
			ann := w.start(a).As(annOfAcme)
			request := must(ann.Agent("test", id).Call(w.ctx, "hi")).Pending[0].ID
			err := ann.Deny(w.ctx, id, request, legion.Because("too dear"))
			if isJudged {
				is(w, err, legion.ErrForbidden)
				err = ann.Deny(w.ctx, id, request)
			}
			is(w, err, nil)
			w.pass(time.Second)
			toldTheModel := strings.Contains(must(ann.Wait(w.ctx, id, 1)).Text, "too dear")
			equal(w, "that the model was told", toldTheModel, !isJudged)
		}
	})
}

func TestOnlyAUserWhoIsAskedSeesAHooksReason(t *testing.T) {
	inWorld(t, func(w *world) {
		for approver, want := range map[agent.Approver]string{agent.ApproverUser: "dear", agent.ApproverOperator: ""} {
			a := testAgent(callThenEcho("buy"), newProbe("buy", taking(0)).Tool)
			a.Hooks.Call = func(context.Context, agent.Turn, agent.Invocation) (agent.Ruling, error) {
				return agent.Ruling{Action: agent.ActionAsk, Reason: "dear", Approver: approver}, nil
			}
			reply := must(w.start(a).As(annOfAcme).NewAgent("test").Call(w.ctx, "hi"))
			equal(w, "the reason", reply.Pending[0].Reason, want)
		}
	})
}
