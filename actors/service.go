package actors

import (
	"context"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/legion-go/legion/internal/panics"
)

// Go keeps run running on a goroutine, as a child of the root, until stop is called.
// If run panics, it is started again. It must return when its context ends, and stop waits for that.
func (t *Tree) Go(name string, run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	s := &service{ctx: ctx, run: run, inRun: make(chan struct{}, 1)}
	s.child = t.newChild(name, s.receive, nil)
	s.child.start()
	return func() {
		cancel()
		s.inRun <- struct{}{}
		<-s.inRun
		s.child.Stop()
	}
}

// service is an actor that stands for a goroutine, and panics when that does.
type service struct {
	child *Child
	ctx   context.Context
	run   func(context.Context)
	// inRun is full while run runs.
	inRun chan struct{}
	// hasGoroutine stays set when only the actor is stopped, so that its replacement starts no second one.
	hasGoroutine bool
}

func (s *service) receive(_ actor.Context, message any) {
	switch m := message.(type) {
	case *actor.Started:
		if !s.hasGoroutine {
			s.hasGoroutine = true
			go s.serve()
		}
	case *panics.Panic:
		s.hasGoroutine = false
		panic(m)
	}
}

func (s *service) serve() {
	s.inRun <- struct{}{}
	defer func() { <-s.inRun }()
	if s.ctx.Err() != nil {
		return
	}
	p := panics.Catch(func() { s.run(s.ctx) })
	if p != nil {
		s.child.Send(p)
	}
}
