// Package workflow writes a process that outlasts crashes and deploys as a plain Go function:
//
//	returns := workflow.New("returns", func(w *workflow.Context, order Order) (Receipt, error) {
//		label, err := workflow.Step(w, "print label", printLabel, agent.AtLeastOnce())
//		if err != nil {
//			return Receipt{}, err
//		}
//		w.OnFailure("void label", label.Void, agent.AtLeastOnce())
//		if _, err := workflow.Receive[Parcel](w, "parcel arrived", 14*24*time.Hour); err != nil {
//			return Receipt{}, err
//		}
//		return workflow.Call[Receipt](w, refund, Refund{Order: order.ID})
//	})
//
// List it in legion.Config.Workflows, and start it with legion.StartWorkflow.
//
// Every function of this package that takes the [Context] is a call, which is journaled with its result. After a crash
// or a wait, the workflow's function runs again from its start, and each call that is finished returns what it
// returned before. So the function must make the same calls each time. Anything that could differ, such as I/O, the
// time or the order of a map, belongs in a [Step]. It must not start goroutines: see [Future].
//
// docs/workflows.md is the manual.
package workflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/gotype"
	"github.com/legion-go/legion/internal/program"
)

// Workflow is the definition of a workflow that takes an In and returns an Out.
type Workflow[In, Out any] struct {
	program program.Program
}

// Definition is a [Workflow] of any types.
type Definition interface {
	// Program is for the runtime.
	Program() *program.Program
}

// Option is a setting of a workflow.
type Option func(*program.Program)

// Asks lists the agents that the workflow gives to [Ask]. They are its sub-agents, so they need not be in
// legion.Config.Agents, and by default the server's chat token cannot reach them.
func Asks(agents ...*agent.Agent) Option {
	return func(p *program.Program) { p.Agents = append(p.Agents, agents...) }
}

// DeliverTo names the channel that is told when the workflow ends, fails or needs a person.
func DeliverTo(channel string) Option { return func(p *program.Program) { p.DeliverTo = channel } }

// Expose lists the doors at which callers who lack the server's full token may start the workflow. By default
// there are none.
func Expose(doors ...agent.Door) Option { return func(p *program.Program) { p.Expose = doors } }

// New defines a workflow. Its name is stored with every run, so it must outlive deploys: 1 to 64 letters,
// digits, '_' or '-'. In and Out are stored as JSON. A mistake is reported when the runtime starts.
//
// An error from fn is final: the compensations run, and the workflow ends as failed. A panic only holds the run,
// until code that does not panic is deployed.
func New[In, Out any](name string, fn func(w *Context, in In) (Out, error), options ...Option) *Workflow[In, Out] {
	p := program.Program{Name: name}
	for _, apply := range options {
		apply(&p)
	}
	p.Input, p.Invalid = gotype.SchemaToDecode(reflect.TypeFor[In]())
	if p.Invalid == nil {
		p.Invalid = errors.Join(
			gotype.CheckStorable(reflect.TypeFor[In]()),
			gotype.CheckStorable(reflect.TypeFor[Out]()))
	}
	if fn == nil {
		p.Invalid = errors.New("it has no function to run")
	}
	p.CheckInput = fits[In]
	overruns := &overruns{}
	p.Open = func(start program.Start) program.Script { return newScript(start, withoutTypes(fn), overruns) }
	return &Workflow[In, Out]{program: p}
}

// Name returns the workflow's name.
func (d *Workflow[In, Out]) Name() string { return d.program.Name }

// Program is for the runtime.
func (d *Workflow[In, Out]) Program() *program.Program {
	if d == nil {
		return nil
	}
	return &d.program
}

// Tool returns a tool by which an agent runs the workflow, and gets its result. In must be a struct or a map, and the
// workflow must be in legion.Config.Workflows too. The options may ask for an approval.
func (d *Workflow[In, Out]) Tool(description string, options ...agent.ToolOption) agent.Tool {
	t := agent.Tool{Name: d.Name(), Description: description, Parameters: d.program.Input, Workflow: d.Name()}
	t.Returns, _ = gotype.SchemaOfEncoded(reflect.TypeFor[Out]()) // Only code mode shows it.
	return t.With(options...)
}

// function is a workflow's function without its types. It returns the result as JSON. If the
// function starts afresh, it returns the next input and an [afresh].
type function func(w *Context) (json.RawMessage, error)

func withoutTypes[In, Out any](fn func(*Context, In) (Out, error)) function {
	return func(w *Context) (json.RawMessage, error) {
		var in In
		if err := gotype.DecodeKeepingNumbers(w.start.Input, &in); err != nil {
			w.hold(fmt.Sprintf("its input does not fit the type %v", reflect.TypeFor[In]()), err.Error())
		}
		out, err := fn(w, in)
		if next, startsAfresh := errors.AsType[afresh](err); startsAfresh {
			input, isInput := next.input.(In)
			if !isInput && next.input != nil {
				w.hold(fmt.Sprintf("it starts afresh with a %T, but takes a %v", next.input, reflect.TypeFor[In]()), "")
			}
			return w.encode(input, "the input to start afresh with"), next
		}
		if err != nil {
			return nil, err
		}
		return w.encode(out, "its result"), nil
	}
}

// fits reports why a value cannot be read as a T.
func fits[T any](value json.RawMessage) error { return gotype.DecodeKeepingNumbers(value, new(T)) }

// Afresh returns the error by which a workflow's function begins again with another input, under the same id.
// The calls so far are no longer replayed, so use it in a loop that has no end:
//
//	return Report{}, workflow.Afresh(next)
//
// The compensations so far are dropped, as after a success. Signals that no wait has taken are kept.
func Afresh(input any) error { return afresh{input: input} }

type afresh struct{ input any }

func (afresh) Error() string { return "the workflow starts afresh" }
