package runtime_test

import (
	"testing"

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
