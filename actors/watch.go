package actors

import (
	"errors"
	"slices"

	"github.com/legion-go/legion/internal/step"
)

// watcher waits for a turn of a run that this process owns.
type watcher struct {
	// It is given the reply of turn, once turn until has ended or the run is at rest.
	turn, until int64
	reply       *step.Reply
	done        func(Outcome)
	progress    func()
}

func (w *watcher) handle(a *runActor) {
	if !a.owned || ended(a.head, w.turn) {
		w.done(Outcome{Err: ErrElsewhere})
		return
	}
	a.watchers = append(a.watchers, w)
}

// tell answers the watchers whose wait a commit ends.
func (a *runActor) tell(c *commit) {
	var outcome Outcome
	if c.aborts {
		errors.As(a.doom, &outcome.Panic)
	}
	a.watchers = slices.DeleteFunc(a.watchers, func(w *watcher) bool {
		if c.plan.Progress && w.progress != nil {
			w.progress()
			w.progress = nil
		}
		over := false
		for _, reply := range c.plan.Ended {
			// A turn that failed and was then abandoned is reported as failed.
			if w.reply == nil && (reply.Turn == w.turn || (c.aborts && c.write.WakeAt.IsZero())) {
				w.reply = &reply
			}
			over = over || reply.Turn >= w.until || c.aborts
		}
		if !over || w.reply == nil {
			return false
		}
		outcome.Reply = *w.reply
		if a.state != nil && c.plan.Resting {
			outcome.Reply.Pending = a.state.Pending()
		}
		w.done(outcome)
		return true
	})
	// A run that stays owned is told of by the next plan, which has seen what came during the write.
	if c.write.Release && c.plan.Resting && a.state != nil {
		a.tellResting()
	}
}

// tellResting answers every watcher of a run that cannot go on by itself, unless its inbox may move it.
func (a *runActor) tellResting() {
	if a.behind() || a.wantsMessage() {
		return
	}
	a.watchers = slices.DeleteFunc(a.watchers, func(w *watcher) bool {
		switch {
		case w.reply != nil:
			w.done(Outcome{Reply: *w.reply})
		case a.state.Open() || w.turn == 0:
			w.done(Outcome{Reply: a.state.Standing(w.turn)})
		default:
			return false
		}
		return true
	})
}

func (a *runActor) dismissWatchers(why error) {
	for _, w := range a.watchers {
		if w.reply != nil {
			w.done(Outcome{Reply: *w.reply})
		} else {
			w.done(Outcome{Err: why})
		}
	}
	a.watchers = nil
}
