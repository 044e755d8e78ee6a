package actors

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

func (a *runActor) wantsMessage() bool {
	return a.state.WantsMessage() && a.head.Messages > a.state.Turn()
}

// behind reports that the inbox holds an item that the run can take now.
// During a shutdown no turn starts, and the signals wait with its message.
func (a *runActor) behind() bool {
	if a.wantsMessage() {
		return a.stage == serving
	}
	return a.head.Signals > a.signalsRead
}

func (a *runActor) readInbox() {
	load := store.Load{ID: a.id}
	if a.wantsMessage() {
		// Turns that have started but are in no write yet still have their messages there.
		load.Messages = int(a.state.Turn()-a.head.Turn) + 1
	}
	a.host.loads.add(load, reply(a, func(a *runActor, res store.Loaded, err error) {
		if a.stillOwned(res, err) && a.state != nil {
			a.consume(res.Messages, res.Signals)
		}
	}))
}

func (a *runActor) load() {
	a.host.loads.add(store.Load{ID: a.id, Journals: true, Messages: 1}, reply(a, func(a *runActor, res store.Loaded, err error) {
		if a.stillOwned(res, err) && a.adopt(res) {
			a.consume(res.Messages, res.Signals)
		}
	}))
}

func (a *runActor) stillOwned(res store.Loaded, err error) bool {
	if a.failed(err, res.Err) {
		return false
	}
	if res.Err != nil || res.Head.UID != a.head.UID || res.Head.Epoch != a.head.Epoch {
		a.lose(ErrElsewhere)
		return false
	}
	a.learn(res.Head.UID, res.Head.Counts)
	return true
}

// adopt builds the run's state from the store, and reattaches it to what is in flight.
func (a *runActor) adopt(loaded store.Loaded) bool {
	state, err := step.Load(a.host.Catalog.Get(a.head.Name), loaded)
	if err != nil {
		a.doom = err
		return false
	}
	a.state, a.signalsRead = state, loaded.Head.SignalsRead
	a.reattach()
	a.prepare()
	return true
}

// prepare does what a claim asks for, before the inbox is read.
func (a *runActor) prepare() {
	a.planned = false
	a.state.Tick(a.host.Now())
	if a.stage != serving {
		a.state.Drain()
	}
	if a.fresh {
		a.state.Recover(a.head.Attempts, a.host.Process().String())
	}
	if a.resume {
		a.state.Resume()
	}
}

// consume gives the run the items that are next. The message goes first, so
// that a cancel finds the turn that it was meant for.
func (a *runActor) consume(messages, signals []store.Item) {
	a.planned = false
	a.state.Tick(a.host.Now())
	for _, item := range messages {
		var m event.Message
		if item.N == a.state.Turn()+1 && a.state.WantsMessage() && a.stage == serving && a.decode(item, &m) {
			if m.Trace == "" {
				// The process that took the message may trace nothing, while this one does.
				m.Trace = a.host.Telemetry.Accept(context.Background(), a.head.Name, a.id)
			}
			a.state.Start(m)
		}
	}
	for _, item := range signals {
		var s journal.Signal
		// A turn may have ended since the inbox was read. Its successor starts first.
		if item.N == a.signalsRead+1 && !a.wantsMessage() && a.decode(item, &s) {
			a.signalsRead++
			a.state.Signal(s)
		}
	}
	a.takeStops()
}

func (a *runActor) decode(item store.Item, into any) bool {
	if err := json.Unmarshal(item.Body, into); err != nil {
		a.doom = fmt.Errorf("inbox item %d cannot be read: %w", item.N, err)
	}
	return a.doom == nil
}
