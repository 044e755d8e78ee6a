package main

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"
)

const (
	// turnSteps are numbered from 1. The odd ones are the model's, and the even ones a tool's.
	turnSteps = 20
	stepBytes = 1024
	// lastWord is the result of a turn.
	lastWord = "Done."
)

// corpus is random text, the same in every process.
var corpus = func() string {
	random := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	return base64.RawURLEncoding.EncodeToString(random)
}()

// stepText is a step's result. It shares nothing with those of the 4,000 steps
// on either side, and the stride is a prime, so no text recurs in four million.
func stepText(turn, step int) string {
	const stride = 1031
	at := (turn*turnSteps + step) * stride % (len(corpus) - stepBytes)
	return corpus[at : at+stepBytes]
}

// stepName is what a workflow calls a step.
func stepName(step int) string {
	if step%2 == 0 {
		return "tool"
	}
	return "model"
}

// workload is the body of every step, and keeps count of those that ran.
type workload struct {
	steps int
	// inside, if set, is called inside each step.
	inside func(step int)

	mu    sync.Mutex
	turns []turnProgress
	gaps  []time.Duration
	fault error
}

type turnProgress struct {
	done     int
	returned time.Time
}

func newWorkload() *workload { return &workload{steps: turnSteps} }

// begin returns the number of a new turn, which has done this many steps already.
func (w *workload) begin(done int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.turns = append(w.turns, turnProgress{done: done})
	return len(w.turns) - 1
}

func (w *workload) begun() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.turns)
}

func (w *workload) step(turn, step int) string {
	started := time.Now()
	if w.inside != nil {
		w.inside(step)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	t := &w.turns[turn]
	if step != t.done+1 && w.fault == nil {
		w.fault = fmt.Errorf("turn %d ran step %d after step %d", turn, step, t.done)
	}
	if !t.returned.IsZero() {
		w.gaps = append(w.gaps, started.Sub(t.returned))
	}
	t.done = step
	t.returned = time.Now()
	return stepText(turn, step)
}

// takeGaps returns the times from a step's return to the next one's start, since it was last called.
func (w *workload) takeGaps() (gaps []time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	gaps = w.gaps
	w.gaps = nil
	return gaps
}

// check fails unless every turn ran each of its steps once, in order.
func (w *workload) check() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.fault != nil {
		return w.fault
	}
	for n, t := range w.turns {
		if t.done != w.steps {
			return fmt.Errorf("turn %d ran %d of its %d steps", n, t.done, w.steps)
		}
	}
	return nil
}

// checkResult fails unless text, which a contender handed back, is what the step returned.
func checkResult(turn, step int, text string) error {
	if text != stepText(turn, step) {
		return fmt.Errorf("step %d of turn %d came back as %.40q", step, turn, text)
	}
	return nil
}
