// Package command makes tools of programs.
package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/process"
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

// Tool returns a tool that runs a program with the arguments as JSON on its
// standard input. Its standard output is the result. Its environment holds
// LEGION_IDEMPOTENCY_KEY, LEGION_AGENT_ID, LEGION_ROOT_ID and LEGION_METADATA.
// Its process group ends with the call, and with this process however it dies.
//
// A failure to start and a non-zero exit are [agent.NotDone], so a program must
// exit non-zero only if it had no effect. After a signal or a timeout it may have had one.
func Tool(name, description string, parameters json.RawMessage, command Command, options ...agent.ToolOption) (agent.Tool, error) {
	spec, specErr := process.Spec{Args: command.Args, Dir: command.Dir, Env: command.Env, Withhold: command.Withhold}.Checked()
	limit, limitErr := toolresult.Limit(command.MaxResultBytes)
	if err := errors.Join(specErr, limitErr); err != nil {
		return agent.Tool{}, fmt.Errorf("command tool %q: %w", name, err)
	}
	return agent.Tool{Name: name, Description: description, Parameters: parameters, Run: runner{spec, limit}.run}.With(options...), nil
}

type runner struct {
	spec  process.Spec
	limit int
}

func (r runner) run(ctx context.Context, arguments json.RawMessage) (agent.Output, error) {
	if err := ctx.Err(); err != nil {
		return agent.Output{}, agent.NotDone(err)
	}
	p, err := process.Start(r.spec, variables(agent.CallFrom(ctx))...)
	if err != nil {
		return agent.Output{}, agent.NotDone(fmt.Errorf("the command did not start: %w", err))
	}
	defer context.AfterFunc(ctx, p.Kill)()
	value, exit, err := r.exchange(p, arguments)
	switch {
	case err == nil && exit.Success():
		return agent.Output{Value: value}, nil
	case errors.Is(err, os.ErrClosed):
		return agent.Output{}, fmt.Errorf("the command left a process of another group holding its output (%s)", exit)
	case err != nil:
		return agent.Output{}, fmt.Errorf("the command ran, but its result was lost: %w", err)
	case ctx.Err() != nil:
		return agent.Output{}, fmt.Errorf("the command was stopped: %w (%s)", ctx.Err(), exit)
	case exit.Deliberate():
		return agent.Output{}, agent.NotDone(fmt.Errorf("the command failed: %s", exit))
	default:
		return agent.Output{}, fmt.Errorf("the command was killed: %s", exit)
	}
}

// exchange writes and reads at once, since a program may fill its output before it reads.
func (r runner) exchange(p *process.Process, arguments []byte) (json.RawMessage, process.Exit, error) {
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		_, _ = p.Stdin.Write(arguments) // a program need not read them
		_ = p.Stdin.Close()
	})
	value, err := toolresult.Read(p.Stdout, r.limit)
	if err == nil {
		<-p.Exited()
	}
	return value, p.Close(), err
}

func variables(call agent.Call) []string {
	metadata := json.RawMessage("{}")
	if len(call.Metadata) > 0 {
		metadata = toolresult.Encode(call.Metadata)
	}
	return []string{
		"LEGION_IDEMPOTENCY_KEY=" + call.Key,
		"LEGION_AGENT_ID=" + call.AgentID,
		"LEGION_ROOT_ID=" + call.RootID,
		"LEGION_METADATA=" + string(metadata),
	}
}
