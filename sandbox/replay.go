package sandbox

import (
	"context"
	"errors"
	"time"

	"github.com/legion-go/legion/sandbox/internal/wire"
)

const (
	// A replay repeats work that is known to end, so its time limit only has to allow for a busier machine.
	leastReplayTime = time.Minute
	replaySlowdown  = 10

	// A script that was replayed keeps its room for stayFactor times as long as that took, up to longestStay.
	// Otherwise scripts that do not fit together would drop each other at every call, and do little but replay.
	stayFactor  = 4
	longestStay = 10 * time.Second
)

var errDiverged = errors.New("the snippet did not repeat itself when it was brought back into memory")

// drop frees the script's VM, to make room for others. The script must not be running.
func (s *script) drop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leaveWorker(true)
}

func (s *script) wasDropped() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.begun && s.worker == nil
}

// replay brings a dropped script back to where it was. Its calls are not reported again, and its time is not counted.
func (s *script) replay(ctx context.Context) error {
	calls, spent := s.calls, s.spent
	s.calls = wire.Spending{}
	s.spent = 0
	progress, err := s.feed(ctx, s.history, max(leastReplayTime, replaySlowdown*spent))
	if err != nil {
		return err
	}
	if progress.Done || s.calls != calls {
		return errDiverged
	}
	s.sandbox.budget.keep(&s.account, min(stayFactor*s.spent, longestStay))
	s.spent = spent
	return nil
}
