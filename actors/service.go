package actors

import (
	"context"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/legion-go/legion/internal/panics"
)

// Permanent keeps run running, as a child of the root, until stop is called.
// Run must return when its context ends, and stop waits for that.
func (t *Tree) Permanent(name string, run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	s := &service{tree: t, ctx: ctx, run: run, turn: make(chan struct{}, 1)}
	pid := t.Spawn(name, func() actor.Actor { return s }, nil)
	return func() {
		cancel()
		s.turn <- struct{}{}
		<-s.turn
		t.Stop(pid)
	}
}

// service is an actor that stands for a goroutine, and fails when that panics.
type service struct {
	tree *Tree
	ctx  context.Context
	run  func(context.Context)
	// turn is held while run runs.
	turn chan struct{}
}

func (s *service) Receive(ctx actor.Context) {
	switch m := ctx.Message().(type) {
	case *actor.Started:
		go s.serve(ctx.Self())
	case *panics.Panic:
		panic(m)
	}
}

func (s *service) serve(self *actor.PID) {
	s.turn <- struct{}{}
	defer func() {
		<-s.turn
		if p := recover(); p != nil {
			s.tree.Send(self, panics.AsPanic(p))
		}
	}()
	if s.ctx.Err() == nil {
		s.run(s.ctx)
	}
}
