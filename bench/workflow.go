package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/store/postgres"
	"github.com/legion-go/legion/workflow"
)

// workflowEngine runs the workflows of [dbosEngine] on Legion, with every setting at its default.
type workflowEngine struct {
	rt *legion.Runtime
	w  *workload
}

func startWorkflows(ctx context.Context, address string, w *workload) (*workflowEngine, error) {
	st, err := postgres.FromURL(address)
	if err != nil {
		return nil, err
	}
	e := &workflowEngine{w: w}
	e.rt, err = legion.Start(ctx, legion.Config{
		Store: st,
		Workflows: []workflow.Definition{
			workflow.New("worker", e.worker),
			workflow.New("asker", e.asker),
			workflow.New("sleeper", e.sleeper),
		},
		Recovery: &recovery.Config{},
		Logger:   quiet,
	})
	return e, err
}

func (e *workflowEngine) worker(w *workflow.Context, turn int) (string, error) {
	for step := 1; step <= e.w.steps; step++ {
		if err := workflowStep(w, turn, step, e.w.step); err != nil {
			return "", err
		}
	}
	return lastWord, nil
}

func (e *workflowEngine) asker(w *workflow.Context, turn int) (string, error) {
	if err := workflowStep(w, turn, 1, stepText); err != nil {
		return "", err
	}
	return workflow.Receive[string](w, "approval", time.Hour)
}

// sleeper takes all its steps, and then waits.
func (e *workflowEngine) sleeper(w *workflow.Context, turn int) (string, error) {
	if _, err := e.worker(w, turn); err != nil {
		return "", err
	}
	return workflow.Receive[string](w, "wake", workflow.NoTimeout)
}

func workflowStep(w *workflow.Context, turn, step int, body func(turn, step int) string) error {
	run := func(context.Context) (string, error) { return body(turn, step), nil }
	text, err := workflow.Step(w, stepName(step), run, agent.AtLeastOnce()) // as a step of DBOS is
	if err != nil {
		return err
	}
	return checkResult(turn, step, text)
}

func (e *workflowEngine) turn(ctx context.Context, n int) error {
	return expectLastWord(e.rt.Execute(ctx, "worker", strconv.Itoa(n)))
}

func (e *workflowEngine) wait(ctx context.Context, n int) error {
	return expectWaiting(e.rt.Execute(ctx, "asker", strconv.Itoa(n)))
}

func (e *workflowEngine) close() error { return e.rt.Close() }

// wakeTime is from sending a signal to a workflow that is in no memory until it has ended.
type wakeTime time.Duration

func (t wakeTime) String() string { return time.Duration(t).Round(time.Millisecond).String() }

// wake compares how long a workflow of many steps takes to be replayed with one of a tenth as many.
func (b *bench) wake(ctx context.Context) error {
	long := b.shrunk(10_000)
	short := max(long/10, 1)
	var trials []trial[wakeTime]
	for _, steps := range []int{short, long} {
		measure := func(ctx context.Context) (wakeTime, error) {
			return withDatabase(ctx, b.server, contender{Kind: kindWorkflow}, func(db *database) (wakeTime, error) {
				return sampleWake(ctx, db, steps)
			})
		}
		trials = append(trials, trial[wakeTime]{fmt.Sprintf("wake after %d steps", steps), measure})
	}
	samples, err := interleave(ctx, b, b.rounds, trials)
	if err != nil {
		return err
	}
	milliseconds := func(i int) float64 {
		return figureOf(samples[i], func(t wakeTime) float64 { return time.Duration(t).Seconds() * 1000 }).Median
	}
	b.note(fmt.Sprintf("ms to wake a workflow of %d steps", short), milliseconds(0))
	b.note(fmt.Sprintf("ms to wake a workflow of %d steps", long), milliseconds(1))
	b.aim(under("time to wake a workflow, over that of a tenth of its steps", milliseconds(1)/milliseconds(0), 13))
	return nil
}

func sampleWake(ctx context.Context, db *database, steps int) (wakeTime, error) {
	w := &workload{steps: steps}
	e, err := startWorkflows(ctx, db.address, w)
	if err != nil {
		return 0, err
	}
	defer e.close()
	reply, err := e.rt.Execute(ctx, "sleeper", strconv.Itoa(w.begin(0)))
	if err := expectWaiting(reply, err); err != nil {
		return 0, err
	}
	began := time.Now()
	if err := e.rt.Signal(ctx, reply.AgentID, "wake", lastWord); err != nil {
		return 0, err
	}
	if err := expectLastWord(e.rt.Wait(ctx, reply.AgentID, reply.Turn)); err != nil {
		return 0, err
	}
	return wakeTime(time.Since(began)), errors.Join(w.check(), db.expect(ctx, 1, steps))
}
