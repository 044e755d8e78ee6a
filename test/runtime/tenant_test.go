package runtime_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/workflow"
)

var (
	annOfAcme = legion.Identity{Tenant: "acme", User: "ann"}
	bobOfAcme = legion.Identity{Tenant: "acme", User: "bob"}
)

func ofTenant(name string) legion.MessageOption { return legion.For(legion.Identity{Tenant: name}) }

func saysOK() agent.Model { return agenttest.Say("ok") }

func identitiesSeenBy(tool *probe) (seen []legion.Identity) {
	for _, call := range tool.seen() {
		seen = append(seen, legion.Identity{Tenant: call.Tenant, User: call.User})
	}
	return seen
}

func TestAnIdentityReachesSubAgentsWorkflowsAndARunThatIsTakenOver(t *testing.T) {
	inWorld(t, func(w *world) {
		look := newProbe("look", hangFirst, agent.ReadOnly())
		clerk := &agent.Agent{Name: "clerk", Model: callThenEcho("look"), Tools: []agent.Tool{look.Tool}}
		flow := workflow.New("flow", func(w *workflow.Context, _ struct{}) (string, error) {
			return workflow.Ask[string](w, clerk, "look")
		})
		config := legion.Config{Agents: []*agent.Agent{clerk}, Workflows: []workflow.Definition{flow}}
		first := w.startWith(config)
		started := must(legion.StartWorkflow(w.ctx, first.Runtime, flow, "f", struct{}{}, legion.For(annOfAcme)))
		w.lose(first)

		second := w.startWith(config)
		must(legion.RunWorkflow(w.ctx, second.Runtime, flow, "f", struct{}{}, legion.For(annOfAcme)))
		equal(w, "the identities of the calls", identitiesSeenBy(look), []legion.Identity{annOfAcme, annOfAcme})
		equal(w, "the root of the second", look.seen()[1].RootID, started.AgentID)
	})
}

func TestEachIdentityHasIDsAndKeysOfItsOwn(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(testAgent(saysOK()))
		ids := map[string]bool{}
		everyone := []legion.Identity{
			{}, annOfAcme, bobOfAcme, {Tenant: "acme"}, {User: "acme"}, {User: "ann"}, {Tenant: "acm", User: "eann"},
		}
		for i, who := range everyone {
			options := []legion.MessageOption{legion.For(who), legion.Key("k"), legion.First()}
			for _, to := range []legion.Handle{p.Agent("test", "a"), p.NewAgent("test")} {
				reply := must(to.Call(w.ctx, fmt.Sprint("message ", i), options...))
				equal(w, "the turn", reply.Turn, 1)
				resent := must(to.Cast(w.ctx, fmt.Sprint("message ", i), options...))
				equal(w, "a resend's id", resent.AgentID, reply.AgentID)
				stored := must(p.Lookup(w.ctx, reply.AgentID))
				equal(w, "the identity", legion.Identity{Tenant: stored.Tenant, User: stored.User}, who)
				ids[reply.AgentID] = true
			}
		}
		equal(w, "conversations", len(ids), 2*len(everyone))
	})
}

func TestAStoredIDIsTakenOnlyFromItsOwnerOrTheApplication(t *testing.T) {
	inWorld(t, func(w *world) {
		look := newProbe("look", nil)
		p := w.start(testAgent(agenttest.Step(looksEachTurn), look.Tool))
		id := must(w.call(p, "one", legion.For(annOfAcme))).AgentID
		equal(w, "the stored id, which no release may change", id, "a~7ia6ucxxzohhfmzfzhvz")

		equal(w, "the owner's turn", must(p.Agent("test", id).Call(w.ctx, "two", legion.For(annOfAcme))).Turn, 2)
		equal(w, "the application's turn", must(p.Agent("test", id).Call(w.ctx, "three")).Turn, 3)
		equal(w, "the identities", identitiesSeenBy(look), []legion.Identity{annOfAcme, annOfAcme, annOfAcme})
		_, err := p.Agent("test", id).Cast(w.ctx, "mine", legion.For(bobOfAcme))
		is(w, err, legion.ErrInvalid)
		_, err = p.Agent("test", "b"+strings.TrimPrefix(id, "a")).Cast(w.ctx, "squatting")
		is(w, err, legion.ErrNotFound)
	})
}

// looksEachTurn calls the tool look once in every turn.
func looksEachTurn(ctx context.Context, req agent.Request) (agent.Response, error) {
	if req.Messages[len(req.Messages)-1].Role == agent.RoleTool {
		return agenttest.Say("ok")(ctx, req)
	}
	return agenttest.Call("look", `{}`)(ctx, req)
}

func TestAConversationThatIsAssignedWhileCachedGoesOnUnderItsIdentity(t *testing.T) {
	inWorld(t, func(w *world) {
		look := newProbe("look", nil)
		p := w.start(testAgent(agenttest.Step(looksEachTurn), look.Tool))
		must(w.call(p, "one"))
		w.pass(0)
		head := must(w.store.List(w.ctx, store.Filter{}))[0]
		is(w, w.store.Assign(w.ctx, store.Assignment{UID: head.UID, Identity: store.Identity(annOfAcme)}), nil)

		equal(w, "the owner's turn", must(w.call(p, "two", legion.For(annOfAcme))).Turn, 2)
		equal(w, "the application's turn", must(w.call(p, "three")).Turn, 3)
		equal(w, "another user's turn", must(w.call(p, "four", legion.For(bobOfAcme))).Turn, 1)
		equal(w, "the identities", identitiesSeenBy(look), []legion.Identity{{}, annOfAcme, annOfAcme, bobOfAcme})
	})
}

func TestLabelsAreSetOnceAndForksKeepThemWithTheIdentity(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(testAgent(saysOK()))
		gold := map[string]string{"plan": "gold"}
		id := must(w.call(p, "one", legion.For(annOfAcme), legion.Labels(gold))).AgentID
		must(w.call(p, "two", legion.For(annOfAcme), legion.Labels(gold)))
		_, err := w.call(p, "three", legion.For(annOfAcme), legion.Labels(map[string]string{"plan": "free"}))
		is(w, err, legion.ErrInvalid)
		must(w.call(p, "unlabelled", legion.For(bobOfAcme)))

		fork := must(p.Fork(w.ctx, id, 0, "copy"))
		continued := must(p.Agent("test", "copy").Call(w.ctx, "three", legion.For(annOfAcme)))
		equal(w, "the fork's next turn", continued.Turn, 3)
		for _, filter := range []legion.Filter{{Labels: gold}, {User: "ann"}, {Tenant: "acme", Labels: gold}} {
			var found []string
			for _, s := range must(p.List(w.ctx, filter)).Items {
				found = append(found, s.AgentID)
			}
			equal(w, fmt.Sprintf("%+v", filter), found, []string{fork.AgentID, id})
		}
	})
}

func TestBadIdentitiesAndLabelsAreRefused(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(testAgent(saysOK()))
		many := map[string]string{}
		for i := range 33 {
			many[fmt.Sprint(i)] = ""
		}
		for _, option := range []legion.MessageOption{
			ofTenant("a\r\nX-Admin: 1"), ofTenant("a\x00"), ofTenant("\xff"), ofTenant("acme "),
			legion.For(legion.Identity{User: strings.Repeat("x", 257)}),
			legion.Labels(map[string]string{"a=b": "c"}), legion.Labels(map[string]string{"": "c"}),
			legion.Labels(map[string]string{"a": "\x1f"}), legion.Labels(many),
		} {
			_, err := w.call(p, "hi", option)
			is(w, err, legion.ErrInvalid)
		}
		equal(w, "conversations", len(must(p.List(w.ctx, legion.Filter{})).Items), 0)
	})
}
