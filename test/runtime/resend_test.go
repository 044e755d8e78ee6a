package runtime_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/test/support/faultstore"
)

func TestAResendIsNotTakenForTheItemThatItsOwnerHasYetToRead(t *testing.T) {
	inWorld(t, func(w *world) {
		render := newProbe("render", nil, agent.Later(), agent.ReadOnly())
		model := agenttest.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
			if len(req.Messages) == 1 {
				return agenttest.Call("render", "{}")(ctx, req)
			}
			time.Sleep(5 * time.Second)
			return agent.Response{Text: "Done."}, nil
		})
		a := testAgent(model, render.Tool)
		owner, peer := w.start(a), w.start(a)
		w.cast(owner, "Go.")

		// The call ends while its result is on its way, and the owner of the next turn hears nothing of that result.
		var once sync.Once
		peer.intercept(func(call faultstore.Call, apply func() error) error {
			if len(call.Posts) > 0 {
				once.Do(func() {
					is(w, owner.Cancel(w.ctx, "a"), nil)
					must(owner.Agent("test", "a").Cast(w.ctx, "Never mind."))
					time.Sleep(time.Millisecond)
					call.Posts[0].Process = must(w.store.List(w.ctx, store.Filter{IDs: []string{"a"}}))[0].Owner
				})
			}
			return apply()
		})
		key := render.seen()[0].Key
		is(w, w.complete(peer, key, `"done"`), nil)
		is(w, w.complete(owner, key, `"done"`), nil)
		equal(w, "the reply", w.wait(owner).Text, "Done.")
	})
}
