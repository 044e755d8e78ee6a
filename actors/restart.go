package actors

import "github.com/legion-go/legion/internal/panics"

// These count the panics of a run's actor since a result was last committed.
const (
	// panicsToFail is the panic that has the run marked failed.
	panicsToFail = 4
	// panicsToGiveUp is the panic that shows that even marking the run failed does not work.
	panicsToGiveUp = 7
)

func (a *runActor) notePanic(p *panics.Panic) {
	a.host.config.Log.Error("an agent's actor panicked",
		"agent_id", a.id, "restarts", a.panics, "error", p.Value, "stack", p.Stack)
	a.panics++
	if a.panics >= panicsToFail {
		a.ownership.failure = p
	}
}

// restart is the first thing that an actor does that replaces another.
func (a *runActor) restart() {
	a.waiters.tellActor(a.self)
	a.forgetRun()
	a.moveAfterRestart()
	switch {
	case a.panics >= panicsToGiveUp:
		// The store still has this process as the owner, so the waker takes the run up again later.
		a.panics = 0
		a.lose(a.ownership.failure)
	case a.state == unowned:
		// The last actor may have panicked halfway through letting the run go.
		a.effects.DropAll()
		a.waiters.dismissTurns(ErrElsewhere)
	}
}

// forgetRun drops the run from memory, since a panic may have left it half changed. Its tool
// and model calls go on, and the next load reattaches to them. Its scripts are replayed.
func (a *runActor) forgetRun() {
	a.effects.StopScripts()
	// A run that is being let go has no effects and reads no inbox, so nothing has changed it since
	// its plan. No load will follow, so it is kept to tell the waiters what it has come to rest on.
	isBeingReleased := a.state == committing && a.write.Release
	if !isBeingReleased {
		a.run = nil
		a.ownership.givesWay = false
	}
}

// moveAfterRestart sends an owned run back to be loaded or, after too many panics, on to be failed.
func (a *runActor) moveAfterRestart() {
	a.move(restarted)
	if a.state == loading && a.ownership.failure != nil {
		a.fail(a.ownership.failure)
	}
}
