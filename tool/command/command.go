// Package command makes tools of programs.
package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/process"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/internal/toolresult"
)

// Command is the program that a tool runs for each call.
type Command struct {
	// Args are the program and its arguments. No shell reads them. A bare
	// name is looked up in this process's PATH, and a relative path in Dir.
	Args []string
	// Dir is the working directory. Default: this process's.
	Dir string
	// Env is added to the inherited environment, which lacks the providers' keys,
	// LEGION_STORE and LEGION_TOKEN. Its values are kept out of errors.
	Env map[string]string
	// Withhold names more variables that the program must not inherit.
	Withhold []string
	// MaxResultBytes bounds standard output. Default 16 MiB.
	MaxResultBytes int
}

// How long a program has between SIGTERM and SIGKILL.
const (
	grace = 5 * time.Second
	// A reconciler may be asked a second after the timeout, and its "not done" must be final.
	graceBeforeReconciler = 500 * time.Millisecond
)

// Tool returns a tool that runs a program with the arguments as JSON on its
// standard input. Its standard output is the result: JSON, text, an image or a
// file. Its environment holds LEGION_IDEMPOTENCY_KEY, LEGION_AGENT_ID,
// LEGION_ROOT_ID, and LEGION_METADATA or, past 128 KiB, LEGION_METADATA_FILE.
//
// Its process group ends with the call, and with this process however it dies.
// At a timeout or a cancel it gets SIGTERM, and SIGKILL five seconds later, or
// half a second later if options give it a reconciler.
//
// A failure to start and a non-zero exit are [agent.NotDone], so a program must
// exit non-zero only if it had no effect. After a signal or a timeout it may have had one.
func Tool(name, description string, parameters json.RawMessage, command Command, options ...agent.ToolOption) (agent.Tool, error) {
	spec, specErr := process.Spec{Args: command.Args, Dir: command.Dir, Env: command.Env, Withhold: command.Withhold}.Checked()
	limit, limitErr := toolresult.Limit(command.MaxResultBytes)
	if err := errors.Join(specErr, limitErr); err != nil {
		return agent.Tool{}, fmt.Errorf("command tool %q: %w", name, err)
	}
	r := &runner{spec: spec, limit: limit, grace: grace}
	tool := agent.Tool{Name: name, Description: description, Parameters: parameters, Run: r.run}.With(options...)
	if tool.Reconcile != nil {
		r.grace = graceBeforeReconciler
	}
	return tool, nil
}

type runner struct {
	spec  process.Spec
	limit int
	grace time.Duration
}

func (r *runner) run(ctx context.Context, arguments json.RawMessage) (agent.Output, error) {
	if err := ctx.Err(); err != nil {
		return agent.Output{}, agent.NotDone(err)
	}
	environment, removeFile, err := variables(agent.CallFrom(ctx))
	if err != nil {
		return agent.Output{}, notStarted(err)
	}
	defer removeFile()
	p, err := process.Start(r.spec, environment...)
	if err != nil {
		return agent.Output{}, notStarted(err)
	}
	defer context.AfterFunc(ctx, func() { p.Stop(r.grace) })()
	stdout, exit, err := r.exchange(p, arguments)
	if err != nil {
		return agent.Output{}, fmt.Errorf("the command ran, but its result was lost: %w", err)
	}
	output := toolresult.Identify(stdout, "", "")
	switch {
	case exit.Stopped:
		return agent.Output{}, fmt.Errorf("the command was stopped: %w (%s)%s", ctx.Err(), exit, r.quote(output))
	case exit.Success():
		return output.Output(), nil
	case exit.Deliberate():
		return agent.Output{}, agent.NotDone(fmt.Errorf("the command failed: %s%s", exit, r.quote(output)))
	default:
		return agent.Output{}, fmt.Errorf("the command was killed: %s%s", exit, r.quote(output))
	}
}

func notStarted(err error) error {
	return agent.NotDone(fmt.Errorf("the command did not start: %w", err))
}

// exchange writes and reads at once, since a program may fill its output before it reads.
func (r *runner) exchange(p *process.Process, arguments []byte) ([]byte, process.Exit, error) {
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		_, _ = p.Stdin.Write(arguments) // a program need not read them
		_ = p.Stdin.Close()
	})
	stdout, err := toolresult.Read(p.Stdout, r.limit)
	if err == nil {
		<-p.Exited()
	} else {
		p.Stop(r.grace)
	}
	return stdout, p.Close(), err
}

// quotedEnd is how much is shown of each end of a failed program's output. With
// standard error, both fit in what the runtime keeps of an error.
const quotedEnd = 6000

// quote returns the end of an error that shows what the program printed. A long output
// keeps both its ends: a compiler's first error and a test runner's summary.
func (r *runner) quote(output toolresult.Content) string {
	printed := r.spec.Secrets().Redact(output.String())
	if strings.TrimSpace(printed) == "" {
		return ""
	}
	if left := len(printed) - 2*quotedEnd; left > 0 {
		printed = fmt.Sprintf("%s\n[%d bytes left out]\n%s", printed[:quotedEnd], left, printed[len(printed)-quotedEnd:])
	}
	return "\nIts output:\n" + text.Valid(printed)
}
