package account

import (
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/story"
)

func (r *reader) signalReceived(e *event.SignalReceived) {
	arrival := &story.Arrival{Name: e.Name, By: e.By, To: e.To}
	r.keptSignals[e.ID] = r.add(story.Item{Kind: story.Signal, Text: string(e.Value), Signal: arrival})
}

func (r *reader) signalTaken(e *event.SignalTaken) {
	item := r.keptSignals[e.ID]
	if item == nil {
		return
	}
	delete(r.keptSignals, e.ID)
	item.Changed = r.seq
	item.Signal.TakenAt = r.at
	item.Signal.TakenBy = e.AgentID
	item.Signal.Call = e.Call
}
