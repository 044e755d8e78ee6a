package actors

import (
	"errors"
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

// waiters is the part of a run's actor that holds those who wait for it. Each gets exactly one answer.
type waiters struct {
	// posts wait to be stored, oldest first. One that is out at the store stays first until it is answered.
	posts []*post
	// claims wait in the same way.
	claims []*Claim
	// turns wait for a turn of the run, which is owned.
	turns []*turnWaiter
	// readers wait for the write in flight to be published.
	readers []reader
}

// turnWaiter waits for a turn of a run that this process owns.
type turnWaiter struct {
	// turn is the one whose reply it wants, or 0 if none was open or next.
	turn int64
	// lastTurn is the one that must have ended before it is answered, unless the run comes to rest first.
	// It is later than turn for recovery, which waits for the messages that were queued behind that.
	lastTurn int64
	// reply is that of turn, once there is one.
	reply *step.Reply

	// These are as in [Claim]. Only onDone is required.
	onDone     func(Outcome)
	onProgress func()
	onActor    func(*actor.PID)
}

// newTurnWaiter returns a waiter for one turn, and the channel that gets its outcome.
func newTurnWaiter(turn int64) (*turnWaiter, <-chan Outcome) {
	outcomes := make(chan Outcome, 1)
	return &turnWaiter{turn: turn, lastTurn: turn, onDone: func(o Outcome) { outcomes <- o }}, outcomes
}

func (w *turnWaiter) handle(a *runActor) {
	if a.state.isOwned() {
		a.waiters.addTurn(w, a.ownership.head)
	} else {
		w.onDone(Outcome{Err: ErrElsewhere})
	}
}

// addTurn adds a waiter. If its turn is over already, it is sent to look in the store instead.
func (ws *waiters) addTurn(w *turnWaiter, head store.Head) {
	if w.turn != 0 && hasEnded(head, w.turn) {
		w.onDone(Outcome{Err: ErrElsewhere})
		return
	}
	ws.turns = append(ws.turns, w)
}

func (ws *waiters) takePost() *post {
	p := ws.posts[0]
	ws.posts = ws.posts[1:]
	return p
}

func (ws *waiters) takeClaim() *Claim {
	c := ws.claims[0]
	ws.claims = ws.claims[1:]
	return c
}

func (ws *waiters) refuseClaims(err error) {
	for _, c := range ws.claims {
		c.refuse(err)
	}
	ws.claims = nil
}

// refusePostsAndClaims answers them all with err. None may be out at the store.
func (ws *waiters) refusePostsAndClaims(err error) {
	for _, p := range ws.posts {
		p.answer <- store.Posted{Err: err}
	}
	ws.posts = nil
	ws.refuseClaims(err)
}

// dismissTurns answers all who wait for a turn: with its reply if they have that, and otherwise with err.
func (ws *waiters) dismissTurns(err error) {
	for _, w := range ws.turns {
		if w.reply != nil {
			w.onDone(Outcome{Reply: *w.reply})
		} else {
			w.onDone(Outcome{Err: err})
		}
	}
	ws.turns = nil
}

// tellActor gives those who watch the run's actor the one that has replaced it.
func (ws *waiters) tellActor(replacement *actor.PID) {
	for _, c := range ws.claims {
		if c.OnActor != nil {
			c.OnActor(replacement)
		}
	}
	for _, w := range ws.turns {
		if w.onActor != nil {
			w.onActor(replacement)
		}
	}
}

// tellCommitted answers those whose wait a committed write ends.
func (ws *waiters) tellCommitted(done *write) {
	ws.turns = slices.DeleteFunc(ws.turns, func(w *turnWaiter) bool {
		if done.plan.Progress && w.onProgress != nil {
			w.onProgress()
			w.onProgress = nil
		}
		w.keepReply(done)
		if w.reply == nil || !w.isOverAfter(done) {
			return false
		}
		outcome := Outcome{Reply: *w.reply}
		outcome.Reply.Pending = slices.Clone(done.pending)
		errors.As(done.failure, &outcome.Panic)
		w.onDone(outcome)
		return true
	})
}

// keepReply keeps the waiter's reply, if a write has it. The first one counts, so
// a turn that failed and was then abandoned is reported as failed.
func (w *turnWaiter) keepReply(done *write) {
	// A run that is marked failed and is not due again starts no later turn. Those who wait for one get this reply.
	isLastReply := done.failure != nil && done.WakeAt.IsZero()
	for _, reply := range done.plan.Ended {
		if w.reply == nil && (reply.Turn == w.turn || isLastReply) {
			w.reply = &reply
		}
	}
}

// isOverAfter reports that a write ends the last turn that w waits for, or marks the run failed.
func (w *turnWaiter) isOverAfter(done *write) bool {
	return slices.ContainsFunc(done.plan.Ended, func(reply step.Reply) bool {
		return reply.Turn >= w.lastTurn || done.failure != nil
	})
}

// tellResting answers those who wait for a run that cannot go on by itself.
func (ws *waiters) tellResting(run *step.Run) {
	ws.turns = slices.DeleteFunc(ws.turns, func(w *turnWaiter) bool {
		switch {
		case w.reply != nil:
			w.onDone(Outcome{Reply: *w.reply})
		case run.Open() || w.turn == 0:
			w.onDone(Outcome{Reply: run.Standing(w.turn)})
		default:
			return false
		}
		return true
	})
}
