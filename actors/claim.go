package actors

import (
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

// Drive is a monitored start: it claims a stored root and carries it on.
type Drive struct {
	Head store.Head
	When store.When
	// Resume is set when a person asks. It lifts a failure or a wait to retry.
	Resume bool
	// Linger keeps the actor for a while afterwards. Without it the actor stops: recover mode.
	Linger bool

	// Done, if set, is called once: when the turns accepted before the claim
	// are over, the run is at rest, or it cannot be carried on here.
	// Progress, if set, is called when the first result is committed. Neither may block.
	Done     func(Outcome)
	Progress func()

	// watcher, if set, takes the place of Done once the run is claimed.
	watcher *watcher
}

// Outcome is what a watcher learns.
type Outcome struct {
	// Reply is that of the turn that was open or next, unless Err is set.
	Reply step.Reply
	Err   error
	// Panic is set when the run failed because its actor kept panicking.
	Panic *panics.Panic
}

// Drive starts d without waiting.
func (h *Host) Drive(d Drive) {
	switch {
	case h.closing.Err() != nil:
		d.refuse(ErrClosed)
	case h.Catalog.Get(d.Head.Name) == nil:
		d.refuse(ErrUndefined)
	default:
		h.route(d.Head.ID, &d)
	}
}

func (d *Drive) refuse(err error) {
	if d.Done != nil {
		d.Done(Outcome{Err: err})
	}
}

func (d *Drive) handle(a *runActor) {
	if a.owned {
		d.refuse(store.ErrOwned)
		return
	}
	a.drives = append(a.drives, d)
}

// wake says that a root is due, or that its inbox holds what its head says.
type wake struct{ head store.Head }

func (w wake) handle(a *runActor) {
	switch {
	case a.owned:
		a.learn(w.head.UID, w.head.Counts)
	case len(a.drives) == 0 && a.host.Catalog.Get(w.head.Name) != nil:
		a.drives = append(a.drives, &Drive{Head: w.head, When: store.IfDue, Linger: true})
	}
}

// learn raises what the actor knows to be in the inbox.
func (a *runActor) learn(uid uuid.UUID, counts store.Counts) {
	if uid == a.head.UID {
		a.head.Messages, a.head.Signals = max(a.head.Messages, counts.Messages), max(a.head.Signals, counts.Signals)
	}
}

func (a *runActor) claim() {
	switch {
	case a.stage != serving:
		a.refuseRequests(ErrClosed)
		a.idle()
	case !a.drives[0].Resume && a.host.Suspect(a.drives[0].Head) && !a.takeTrial():
		a.after(fastPoll)
	case !a.takeSlot():
		a.refuseRequests(ErrFull)
		a.idle()
	default:
		d := a.drives[0]
		a.host.claims.add(store.Claim{UID: d.Head.UID, Process: a.host.Process(), When: d.When}, reply(a, (*runActor).claimed))
	}
}

func (a *runActor) claimed(res store.Claimed, err error) {
	if a.failed(err, res.Err) {
		return
	}
	d := a.drives[0]
	a.drives = a.drives[1:]
	a.host.waker.slotsChanged()
	if res.Err != nil {
		a.endTrial()
		d.refuse(res.Err)
		return
	}
	head := res.Head
	a.resume, a.linger = d.Resume, d.Linger
	a.own(head)
	if d.When == store.Always {
		a.doom = nil // Whoever resumes a run by hand wants one more attempt.
	}
	if d.watcher != nil {
		d.watcher.handle(a)
	} else if d.Done != nil {
		w := &watcher{until: head.Messages, done: d.Done, progress: d.Progress}
		if head.Execution != nil {
			w.turn = head.Turn
		} else if head.Messages > head.Turn {
			w.turn = head.Turn + 1
		}
		a.watchers = append(a.watchers, w)
	}
}

// own takes up a run that the store says is this process's.
func (a *runActor) own(head store.Head) {
	h := a.host
	a.uncache()
	// The cached state holds only if nobody has owned the run in between.
	cached := a.state != nil && head.UID == a.head.UID && head.Epoch == a.head.Epoch+1 && head.Seq == a.head.Seq
	a.owned, a.head, a.seen, a.fresh, a.doom = true, head, head.Counts, !cached, nil
	a.badge.update(func() { a.badge.name = head.Name })
	for _, d := range a.drives {
		d.refuse(store.ErrOwned)
	}
	a.drives = nil
	// A cancel may be what is unread, so that gets one attempt more.
	if head.Attempts > h.MaxAttempts+int(min(head.Signals-head.SignalsRead, 1)) {
		a.doom = fmt.Errorf("its process died %d times in a row before a step finished (max_attempts is %d)", head.Attempts, h.MaxAttempts)
	}
	switch {
	case cached:
		a.prepare()
	case head.Seq == 0:
		a.adopt(store.Loaded{Agent: store.Agent{Head: head}})
	default:
		a.state = nil
	}
}

// lose gives the run up without a write: it is another's now, or nothing more can be written.
func (a *runActor) lose(why error) {
	if a.owned && errors.Is(why, ErrElsewhere) {
		a.host.Log.Warn("lost a run to another process", "agent_id", a.id)
	}
	a.owned, a.state, a.doom = false, nil, nil
	a.discard()
	a.dismissWatchers(why)
}

// discard gives up every effect, and every result that is not committed.
func (a *runActor) discard() {
	if a.sent != nil {
		a.recorded, a.sent = append(a.recorded, a.sent.results...), nil
	}
	for _, f := range a.recorded {
		f.drop()
	}
	for key := range a.flights {
		a.stop(key)
	}
	for key := range a.scripts {
		a.stop(key)
	}
	a.recorded, a.unstarted, a.mustWrite = nil, nil, false
	a.spans.LeaveAll()
	a.endTrial()
}
