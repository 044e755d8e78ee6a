package command

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/endpoint"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/internal/tracecontext"
)

// longestVariable is the most that Linux allows a variable, with its name.
const longestVariable = 128<<10 - 1

// variables returns what a program is told of its call. Metadata that is too long
// for a variable goes in a file, which remove deletes.
func variables(ctx context.Context) (all []string, remove func(), err error) {
	call := agent.CallFrom(ctx)
	deadline := ""
	if at, ok := ctx.Deadline(); ok {
		deadline = endpoint.FormatDeadline(at)
	}
	all = []string{
		"LEGION_IDEMPOTENCY_KEY=" + call.Key,
		"LEGION_AGENT_ID=" + call.AgentID,
		"LEGION_ROOT_ID=" + call.RootID,
		"LEGION_TENANT=" + call.Tenant,
		"LEGION_USER=" + call.User,
		"LEGION_DEADLINE=" + deadline,
	}
	all = append(all, tracecontext.Variables(ctx)...)
	metadata := []byte("{}")
	if len(call.Metadata) > 0 {
		metadata = text.Marshal(call.Metadata)
	}
	// Both variables are always set, so that neither is inherited.
	if variable := "LEGION_METADATA=" + string(metadata); len(variable) <= longestVariable {
		return append(all, variable, "LEGION_METADATA_FILE="), func() {}, nil
	}
	path, err := writeTemporary(metadata)
	if err != nil {
		return nil, nil, fmt.Errorf("write its metadata to a file: %w", err)
	}
	remove = func() { _ = os.Remove(path) }
	return append(all, "LEGION_METADATA=", "LEGION_METADATA_FILE="+path), remove, nil
}

// writeTemporary returns the path of a new file that only this user can read.
func writeTemporary(data []byte) (string, error) {
	file, err := os.CreateTemp("", "legion-metadata-*.json")
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}
