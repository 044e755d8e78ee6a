package server_test

import (
	"context"
	"testing"

	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/event"
)

func TestAUserIsToldOfARefusalAndNeverShownWhatWasRefused(t *testing.T) {
	shop := &agent.Agent{Name: "shop", Model: at.Say(secret)}
	shop.Hooks.Reply = func(context.Context, agent.Turn, agent.Reply) (agent.Ruling, error) {
		return agent.Refuse("I cannot say."), nil
	}
	p := start(t, setup{config: agents(shop), options: withUsers()})
	reply := p.chat("shop", "c", "go", asUser(ann)...).reply(200, "refused")
	equal(t, reply.Refused, event.HookReply)
	equal(t, reply.Error, "I cannot say.")
	for _, path := range []string{"", "/journal", "/turns/1"} {
		got := p.get("/chat/c"+path, asUser(ann)...).is(200)
		contains(t, got.body, "I cannot say.")
		keepsSecrets(t, path, got.body)
	}
}
