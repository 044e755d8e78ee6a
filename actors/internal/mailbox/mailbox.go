// Package mailbox keeps messages safe while one actor is replaced by another.
//
// When protoactor stops an actor, it drops the messages that wait for it, and those that are
// sent to it later. A [Mailbox] holds the messages itself, and only tells the actor that there
// is one. So the actor that is started next gets all that the last one did not take.
package mailbox

import (
	"sync"

	"github.com/asynkron/protoactor-go/actor"
)

// Mailbox is the address of whichever actor is reading it. Only one may do so at a time.
type Mailbox struct {
	system *actor.ActorSystem

	mu    sync.Mutex
	queue []any
	// reader is nil from when an actor begins to stop until the next has started.
	reader *actor.PID
}

// hasMail tells the reader to take one message.
type hasMail struct{}

// New returns a mailbox that has no reader yet.
func New(system *actor.ActorSystem) *Mailbox { return &Mailbox{system: system} }

// Send adds a message. It never blocks.
func (m *Mailbox) Send(message any) {
	m.mu.Lock()
	m.queue = append(m.queue, message)
	reader := m.reader
	m.mu.Unlock()
	if reader != nil {
		m.system.Root.Send(reader, hasMail{})
	}
}

// Receive takes the place of ctx.Message in the reader, which must call it once for every message.
// It returns the next message of the mailbox, one of protoactor's own, or nil if there is nothing to do.
func (m *Mailbox) Receive(ctx actor.Context) any {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch ctx.Message().(type) {
	case hasMail:
		return m.take()
	case *actor.Started:
		m.reader = ctx.Self()
		for range m.queue {
			ctx.Send(m.reader, hasMail{})
		}
	case *actor.Stopping:
		// An actor goes on receiving until its children have stopped. It must take nothing more.
		m.reader = nil
	}
	return ctx.Message()
}

func (m *Mailbox) take() any {
	if m.reader == nil || len(m.queue) == 0 {
		return nil
	}
	message := m.queue[0]
	m.queue[0] = nil
	m.queue = m.queue[1:]
	return message
}
