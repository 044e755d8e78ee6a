// Package replay tries journals against today's code. Package step compares, and this package does what that needs
// of the outside: it runs snippets and workflows, and asks models. It runs no tool or step, and has no store.
package replay

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

// trialsAtOnce bounds the snippets and model steps that are tried at once. It keeps clear of most rate limits.
const trialsAtOnce = 4

// Replayer replays journals, one at a time.
type Replayer struct {
	// Live has each recorded model step put to today's model.
	Live bool
	// AnyArguments names the tools whose arguments a model may write otherwise.
	AnyArguments []string

	outages outages
}

// Result is what the replay of one agent's journal found.
type Result struct {
	Differences []step.Difference
	Failures    []Failure
	// Calls and Steps count the recorded calls and model steps.
	Calls, Steps int
	Changes      []string
	// Usage is what the replay spent, and RecordedUsage what the recorded model steps did.
	Usage, RecordedUsage agent.Usage
}

// Failure is a part of a journal that could not be compared.
type Failure struct {
	step.Position
	Err error
}

// finding is the outcome of one trial. At most one of difference and err is set.
type finding struct {
	at         step.Position
	difference *step.Difference
	err        error
	usage      agent.Usage
}

// Replay replays the whole journal of one agent, whose definition is def today.
func (r *Replayer) Replay(ctx context.Context, def *step.Definition, stored store.Agent) Result {
	playback, err := step.Play(def, stored)
	if err != nil {
		return Result{Failures: []Failure{{Err: err}}}
	}
	result := Result{
		Differences: playback.Differences,
		Calls:       playback.Calls,
		Steps:       len(playback.Steps),
		Changes:     playback.Changes,
	}
	var trials []func() finding
	if len(playback.Workflows) > 0 {
		trials = append(trials, func() finding { return firstDivergence(ctx, playback.Workflows) })
	}
	for _, snippet := range playback.Snippets {
		trials = append(trials, func() finding { return rerun(ctx, snippet) })
	}
	for _, recorded := range playback.Steps {
		result.RecordedUsage = result.RecordedUsage.Add(recorded.Usage())
		if r.Live {
			trials = append(trials, func() finding { return r.askAgain(ctx, recorded) })
		}
	}
	for _, found := range runAll(trials) {
		result.add(found)
	}
	return result
}

func runAll(trials []func() finding) []finding {
	findings := make([]finding, len(trials))
	var group errgroup.Group
	group.SetLimit(trialsAtOnce)
	for i, trial := range trials {
		group.Go(func() error {
			findings[i] = trial()
			return nil
		})
	}
	_ = group.Wait() // A trial's error is part of its finding.
	return findings
}

func (r *Result) add(found finding) {
	r.Usage = r.Usage.Add(found.usage)
	if found.err != nil {
		r.Failures = append(r.Failures, Failure{Position: found.at, Err: found.err})
	} else if found.difference != nil {
		r.Differences = append(r.Differences, *found.difference)
	}
}

// firstDivergence replays the executions of one workflow in order, until one differs.
func firstDivergence(ctx context.Context, executions []*step.RecordedWorkflow) (found finding) {
	for _, recorded := range executions {
		found.at = recorded.Position
		found.difference, found.err = Workflow(ctx, recorded)
		if found.difference != nil || found.err != nil {
			break
		}
	}
	return found
}

// Workflow runs today's code on a workflow's recorded results, and returns where it first differs, or nil.
// The calls that the code makes are only compared. The only error is that of ctx.
func Workflow(ctx context.Context, recorded *step.RecordedWorkflow) (*step.Difference, error) {
	script, results := recorded.Open()
	defer script.Close()
	progress, err := script.Advance(ctx, results)
	if err != nil {
		return nil, err
	}
	return recorded.Compare(progress), nil
}

// rerun runs a recorded snippet again.
func rerun(ctx context.Context, snippet *step.RecordedSnippet) finding {
	found := finding{at: snippet.Position}
	if trial := snippet.Trial(); trial != nil {
		found.difference, found.err = runSnippets(ctx, trial)
	}
	return found
}

func runSnippets(ctx context.Context, trial *step.SnippetTrial) (*step.Difference, error) {
	err := panics.Try(func() (err error) {
		for script, ok := trial.Next(); ok; script, ok = trial.Next() {
			if err := runScript(ctx, script, trial); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil && !errors.Is(err, ctx.Err()) {
		err = fmt.Errorf("the sandbox failed: %w", err)
	}
	if err != nil {
		return nil, err
	}
	return trial.Difference(), nil
}

func runScript(ctx context.Context, script agent.Script, trial *step.SnippetTrial) error {
	defer script.Close()
	var results []agent.Settlement
	for {
		progress, err := script.Advance(ctx, results)
		if err != nil {
			return err
		}
		results = trial.Answer(progress)
		if len(results) == 0 {
			return nil
		}
	}
}
