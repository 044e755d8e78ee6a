package actors

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/legion-go/legion/actors/internal/effect"
)

// shutdownStage is how far a shutdown has come. It ends at the first stage in which every run is let go.
type shutdownStage int

const (
	// serving means that no shutdown has begun.
	serving shutdownStage = iota
	// draining starts nothing new, and lets each run go once it has nothing in flight.
	draining
	// interruptingSafe cancels the contexts of the effects that are safe to repeat.
	interruptingSafe
	// haltingSafe stops waiting for those effects. Calls that would be in doubt still have time.
	haltingSafe
	// interrupting cancels the contexts of all effects.
	interrupting
	// halting stops waiting for any effect.
	halting
)

const (
	// interruptWait is how long effects get to return once their contexts are cancelled.
	interruptWait = 500 * time.Millisecond
	// releaseWait is how long the last writes get, and then how long leaving the store gets.
	releaseWait = 3 * time.Second
	// handoverNews is how often peers are told of runs that were let go. Each time, they sweep.
	handoverNews = 250 * time.Millisecond
)

func (stage shutdownStage) handle(a *runActor) {
	a.shutdown = stage
	if a.run != nil {
		a.run.Drain()
	}
	switch stage {
	case interruptingSafe:
		if a.effects.RisksDoubt() {
			a.host.risksDoubt.Store(true)
		}
		a.effects.CancelOpen(effect.SafeToRepeat)
	case haltingSafe:
		a.effects.StopOpen(effect.SafeToRepeat)
	case interrupting:
		a.effects.CancelOpen(effect.All)
	case halting:
		a.effects.StopOpen(effect.All)
	}
}

// Closing is closed when the host begins to shut down.
func (h *Host) Closing() <-chan struct{} { return h.closing.Done() }

func (h *Host) isClosing() bool { return h.closing.Err() != nil }

// Drain stops taking work, gives the steps in flight their grace period, interrupts the
// rest, and lets every run go. Those that were not at rest stay running, for recovery.
func (h *Host) Drain() error {
	h.beginClosing()
	allLetGo := make(chan struct{})
	h.agents.Send(notifyWhenEmpty{allLetGo})
	for _, next := range h.shutdownPlan() {
		if next.onlyIfDoubtIsRisked && !h.risksDoubt.Load() {
			continue
		}
		if next.stage == haltingSafe && h.config.GraceBeforeDoubt > h.config.Grace {
			h.config.Log.Warn("the shutdown waits for a call that would be in doubt if it were cut short",
				"at_most", h.config.GraceBeforeDoubt)
		}
		h.broadcast(next.stage)
		if h.awaitHandover(allLetGo, next.lasts) {
			return nil
		}
	}
	const format = "%w: %d run(s) could not be let go, and will be recovered as after a crash"
	return fmt.Errorf(format, ErrUnavailable, h.slots.Taken())
}

// timedStage is a stage of a shutdown, with the longest that it may last.
type timedStage struct {
	stage               shutdownStage
	lasts               time.Duration
	onlyIfDoubtIsRisked bool
}

func (h *Host) shutdownPlan() []timedStage {
	restOfLongerGrace := h.config.GraceBeforeDoubt - h.config.Grace - interruptWait
	return []timedStage{
		{stage: draining, lasts: h.config.Grace},
		{stage: interruptingSafe, lasts: interruptWait},
		{stage: haltingSafe, lasts: restOfLongerGrace, onlyIfDoubtIsRisked: true},
		{stage: interrupting, lasts: interruptWait, onlyIfDoubtIsRisked: true},
		{stage: halting, lasts: releaseWait},
	}
}

// awaitHandover reports whether every run was let go in time. Meanwhile it tells the peers of
// those that are, so that one slow call does not hold them all up until the process has left.
func (h *Host) awaitHandover(allLetGo <-chan struct{}, wait time.Duration) bool {
	timeUp := time.After(wait)
	for {
		select {
		case <-allLetGo:
			return true
		case <-timeUp:
			return false
		case <-time.After(handoverNews):
			if h.handedOver.Swap(false) {
				h.hub.AnnounceGone()
			}
		}
	}
}

var errActorStuck = errors.New("a run's actor has not stopped: OnEvent, or a tool's approval rule, has not returned")

// Leave ends the host's actors and goroutines, and unregisters the process. Call [Host.Drain] first.
func (h *Host) Leave() error {
	h.endAlive()
	h.agents.Stop()
	for _, stop := range h.stopServices {
		stop()
	}
	ctx, cancel := context.WithTimeout(context.Background(), releaseWait)
	defer cancel()
	h.hub.Leave(ctx)
	err := h.lease.Session().Close(ctx)

	// This comes last, so that an actor that is stuck in the user's OnEvent keeps no peer waiting.
	select {
	case <-h.agents.stopped:
		h.supervisor.abandonRuns()
		return err
	case <-time.After(releaseWait):
		return errors.Join(err, errActorStuck)
	}
}
