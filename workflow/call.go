package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"sync"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/gotype"
	"github.com/legion-go/legion/internal/outcome"
	"github.com/legion-go/legion/internal/program"
	"github.com/legion-go/legion/internal/text"
)

// Step runs fn, stores its result as JSON, and returns that. Once it is stored, fn never runs again.
//
// A step is a tool without arguments, and takes a tool's options. If it has no answer, as after a crash or its
// timeout of a minute, it is in doubt and waits for a person, unless it is [agent.ReadOnly] or [agent.AtLeastOnce].
// fn gets its idempotency key from [agent.CallFrom]. It must not change the workflow's variables, since a replay
// does not run it.
//
// A replay knows a step only by its name and its place. So in a loop, put what it works on in its name.
func Step[T any](w *Context, name string, fn func(context.Context) (T, error), options ...agent.ToolOption) (T, error) {
	return StartStep(w, name, fn, options...).Get()
}

// StartStep is [Step] without the wait.
func StartStep[T any](
	w *Context, name string, fn func(context.Context) (T, error), options ...agent.ToolOption,
) *Future[T] {
	return start[T](w, stepCall(name, fn, options))
}

// Do is [Step] for a function that has no result.
func Do(w *Context, name string, fn func(context.Context) error, options ...agent.ToolOption) error {
	_, err := Step(w, name, withNoResult(fn), options...)
	return err
}

// Nothing is the result of a call that has none.
type Nothing struct{}

func withNoResult(fn func(context.Context) error) func(context.Context) (*Nothing, error) {
	return func(ctx context.Context) (*Nothing, error) { return nil, fn(ctx) }
}

func stepCall[T any](name string, fn func(context.Context) (T, error), options []agent.ToolOption) program.Call {
	run := func(ctx context.Context, _ json.RawMessage) (agent.Output, error) {
		return runStep(func() (any, error) { return fn(ctx) })
	}
	return toolCall(event.KindStep, agent.Tool{Name: name, Run: run}.With(options...), nil)
}

// runStep calls a step's function. It is on the stack of every step, which is how [whereAmI] knows one.
func runStep(fn func() (any, error)) (agent.Output, error) {
	result, err := fn()
	if err != nil {
		return agent.Output{}, err
	}
	value, err := encode(result)
	if err != nil {
		return agent.Output{}, outcome.Mark(outcome.Done, fmt.Errorf("it ran, but its result is not JSON: %w", err))
	}
	return agent.Output{Value: value}, nil
}

func encode(value any) (json.RawMessage, error) {
	encoded, err := gotype.Encode(value)
	if err == nil {
		err = gotype.CheckStorable(reflect.TypeOf(value))
	}
	return encoded, err
}

func toolCall(kind event.CallKind, tool agent.Tool, arguments json.RawMessage) program.Call {
	isReadOnly := tool.Guarantee == agent.GuaranteeReadOnly
	made := event.CallMade{Kind: kind, Tool: tool.Name, Arguments: arguments, ReadOnly: isReadOnly}
	return program.Call{CallMade: made, Runs: &tool}
}

// Call calls a tool with input as its arguments, under that tool's guarantee, retries and approval.
// It reads the result as a T.
func Call[T any](w *Context, tool agent.Tool, input any) (T, error) {
	return StartCall[T](w, tool, input).Get()
}

// StartCall is [Call] without the wait.
func StartCall[T any](w *Context, tool agent.Tool, input any) *Future[T] {
	return start[T](w, w.callOf(tool, input))
}

func (w *Context) callOf(tool agent.Tool, input any) program.Call {
	return toolCall(event.KindTool, tool, w.encode(input, fmt.Sprintf("the input of the tool %q", tool.Name)))
}

// Ask gives a message to a new conversation of an agent, and returns its reply. List the agent with [Asks].
// Unless T is a string, the reply must be JSON of that type, and the model is sent back until it is.
func Ask[T any](w *Context, a *agent.Agent, message string) (T, error) {
	return StartAsk[T](w, a, message).Get()
}

// StartAsk is [Ask] without the wait.
func StartAsk[T any](w *Context, a *agent.Agent, message string) *Future[T] {
	task := text.Marshal(program.Task{Task: text.Valid(message)})
	ask := program.Call{CallMade: event.CallMade{Kind: event.KindAgent, Tool: a.Name, Arguments: task}}
	if t := reflect.TypeFor[T](); t.Kind() != reflect.String && a.OutputSchema == nil {
		ask.OutputSchema = schemaFor[T]()
	}
	return start[T](w, ask)
}

// schemas holds those of the types that agents have been asked for, since each replay asks again.
var schemas sync.Map

func schemaFor[T any]() json.RawMessage {
	schema, isKnown := schemas.Load(reflect.TypeFor[T]())
	if !isKnown {
		schema, _ = schemas.LoadOrStore(reflect.TypeFor[T](), agent.SchemaFor[T]())
	}
	return schema.(json.RawMessage)
}

// Child runs another workflow, which must be in legion.Config.Workflows, and returns its result.
// A child that fails or is cancelled has run its own compensations by then.
func Child[In, Out any](w *Context, child *Workflow[In, Out], input In) (Out, error) {
	return StartChild(w, child, input).Get()
}

// StartChild is [Child] without the wait.
func StartChild[In, Out any](w *Context, child *Workflow[In, Out], input In) *Future[Out] {
	arguments := w.encode(input, fmt.Sprintf("the input of the workflow %q", child.Name()))
	made := event.CallMade{Kind: event.KindWorkflow, Tool: child.Name(), Arguments: arguments}
	return start[Out](w, program.Call{CallMade: made})
}

// Sleep waits for d. Its only error is [ErrCancelled].
func Sleep(w *Context, d time.Duration) error {
	_, err := StartSleep(w, d).Get()
	return err
}

// StartSleep is [Sleep] without the wait.
func StartSleep(w *Context, d time.Duration) *Future[Nothing] {
	return startSleep(w, program.Sleep{Milliseconds: max(d, 0).Milliseconds()})
}

// SleepUntil waits until a time, which may have passed.
func SleepUntil(w *Context, t time.Time) error {
	_, err := StartSleepUntil(w, t).Get()
	return err
}

// StartSleepUntil is [SleepUntil] without the wait.
func StartSleepUntil(w *Context, t time.Time) *Future[Nothing] {
	// The journal keeps milliseconds, and the sleep must not end early.
	return startSleep(w, program.Sleep{Until: t.Add(time.Millisecond - 1).Truncate(time.Millisecond).UTC()})
}

func startSleep(w *Context, sleep program.Sleep) *Future[Nothing] {
	arguments := w.encode(sleep, "the time of a sleep")
	made := event.CallMade{Kind: event.KindSleep, Tool: "sleep", Sleep: true, Arguments: arguments}
	return start[Nothing](w, program.Call{CallMade: made})
}

// NoTimeout, as the timeout of a [Receive] or an [Approval], waits without end.
// Zero does not, since it is what is left of a deadline that has come.
const NoTimeout time.Duration = math.MaxInt64

// Receive returns the value of the oldest signal of a name, and waits for one if none is kept. Past the timeout it
// returns [ErrTimeout]. It passes over a signal that does not fit T, which is logged and stays kept. To fit, it must
// have each field that is not a pointer, omitempty or omitzero. It may have others.
func Receive[T any](w *Context, signal string, timeout time.Duration) (T, error) {
	return StartReceive[T](w, signal, timeout).Get()
}

// StartReceive is [Receive] without the wait. The future takes a signal only while the workflow waits for it,
// so one that lost in [First] swallows none.
func StartReceive[T any](w *Context, signal string, timeout time.Duration) *Future[T] {
	arguments := text.Marshal(program.WaitFor{Signal: signal, TimeoutSeconds: storedTimeout(timeout).Seconds()})
	made := event.CallMade{Kind: event.KindSignal, Tool: signal, Arguments: arguments}
	return start[T](w, program.Call{CallMade: made})
}

// storedTimeout returns a timeout as the runtime takes it, for which zero is none.
func storedTimeout(timeout time.Duration) time.Duration {
	if timeout == NoTimeout {
		return 0
	}
	return max(timeout, time.Millisecond)
}

// Approval waits until a person has approved a request, who is shown its name and details.
// It returns [ErrDenied] if they deny it, and [ErrTimeout] if nobody decides in time.
func Approval(w *Context, name string, details any, timeout time.Duration) error {
	_, err := StartApproval(w, name, details, timeout).Get()
	return err
}

// StartApproval is [Approval] without the wait.
func StartApproval(w *Context, name string, details any, timeout time.Duration) *Future[Nothing] {
	nothing := func(context.Context, json.RawMessage) (agent.Output, error) { return agent.Output{}, nil }
	tool := agent.Tool{Name: name, Run: nothing, ApprovalTimeout: storedTimeout(timeout)}
	arguments := w.encode(details, fmt.Sprintf("the details of the approval %q", name))
	tool = tool.With(agent.ReadOnly(), agent.NeedsApproval())
	return start[Nothing](w, toolCall(event.KindApproval, tool, arguments))
}
