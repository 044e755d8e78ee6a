package workflowtest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/outcome"
	"github.com/legion-go/legion/internal/program"
	"github.com/legion-go/legion/internal/step"
)

// script is an [agent.Script] or a [program.Script].
type script interface{ Close() }

// perform carries an effect out. A panic is left to fail the test, with its stack.
func (d *driver) perform(effect step.Effect) step.Result {
	result := step.Result{Effect: effect}
	switch e := effect.(type) {
	case *step.RunWorkflow:
		if e.Open != nil {
			d.scripts[e.Key] = e.Program.Open(*e.Open)
		}
		result.Workflow, result.Err = d.scripts[e.Key].(program.Script).Advance(context.Background(), e.Results)
	case *step.RunScript:
		result.Progress, result.Err = d.runSnippet(e)
	case *step.Generate:
		result.Response, result.Err = within(e.Timeout, func(ctx context.Context) (agent.Response, error) {
			return e.Model.Generate(ctx, e.Request)
		})
	case *step.RunTool:
		result.Output, result.Err = within(e.Tool.Timeout, func(ctx context.Context) (agent.Output, error) {
			return e.Tool.Run(agent.WithCall(ctx, e.Call), slices.Clone(e.Arguments))
		})
	case *step.AskReconciler:
		result.Verdict, result.Err = within(e.Tool.Timeout, func(ctx context.Context) (agent.Verdict, error) {
			return e.Tool.Reconcile(agent.WithCall(ctx, e.Call), e.Call.Key)
		})
	case *step.AskHook:
		result.Answer, result.Err = within(e.Timeout, func(ctx context.Context) (step.HookAnswer, error) {
			return e.Ask(e.Context(ctx))
		})
	default:
		panic(fmt.Sprintf("a workflow's run has planned the unknown effect %T", e))
	}
	return result
}

// within calls fn under a timeout of real time. As in the runtime, an ordinary error after that counts as no answer.
func within[T any](timeout time.Duration, fn func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	value, err := fn(ctx)
	if err != nil && ctx.Err() != nil && outcome.Of(err) == outcome.Failed {
		err = outcome.Mark(outcome.NoAnswer, err)
	}
	return value, err
}

func (d *driver) runSnippet(e *step.RunScript) (agent.Progress, error) {
	ctx := agent.WithCall(context.Background(), e.Call)
	if e.Guard != nil {
		if refusal := e.Guard(ctx, e.Open.Code); refusal != nil {
			return agent.Progress{Done: true, Error: "the snippet was refused: " + refusal.Error()}, ctx.Err()
		}
	}
	if e.Open != nil {
		d.scripts[e.Key] = e.Sandbox.Open(*e.Open)
	}
	return d.scripts[e.Key].(agent.Script).Advance(ctx, e.Settlements)
}

func (d *driver) closeScript(key step.Key) {
	if open := d.scripts[key]; open != nil {
		open.Close()
		delete(d.scripts, key)
	}
}

func (d *driver) closeScripts() {
	for key := range d.scripts {
		d.closeScript(key)
	}
}
