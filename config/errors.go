package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/legion-go/legion"
	doc "github.com/legion-go/legion/config/internal/document"
	"github.com/legion-go/legion/internal/scheduler"
	"github.com/legion-go/legion/internal/step"
)

// ErrInvalid matches, with [errors.Is], every error that is a mistake in the file
// or its variables. The error has a line for each mistake: "file:line: cause".
var ErrInvalid = errors.New("invalid configuration")

type invalidError struct{ error }

func (e invalidError) Unwrap() []error { return []error{e.error, ErrInvalid} }

type undefinedError struct{ name, suggestion string }

func (e undefinedError) Error() string {
	return fmt.Sprintf("unknown agent %.64q: %s", e.name, e.suggestion)
}

func (undefinedError) Unwrap() error { return legion.ErrUndefined }

// err returns all the mistakes so far, or nil.
func (b *builder) err() error {
	var lines []string
	for _, m := range b.Mistakes() {
		if m.Line > 0 {
			m.Cause = fmt.Sprintf("%s:%d: %s", b.path, m.Line, m.Cause)
		}
		lines = append(lines, m.Cause)
	}
	if lines == nil {
		return nil
	}
	return invalidError{errors.New(strings.Join(lines, "\n"))}
}

// result returns value unless there was a mistake.
func result[T any](b *builder, value T) (T, error) {
	if err := b.err(); err != nil {
		var zero T
		return zero, err
	}
	return value, nil
}

// check notes each line of another package's error as a mistake.
func (b *builder) check(at doc.At, err error) {
	if err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			b.Fail(at, "%s", line)
		}
	}
}

// refuse notes the same mistake at each of the keys that is written.
func (b *builder) refuse(cause string, keys ...doc.At) {
	for _, at := range keys {
		if at.Given() && !at.Broken {
			b.Fail(at, "%s", cause)
		}
	}
}

// validate notes what only the runtime finds: mistakes in Go parts, and in the tools that MCP servers list.
func (b *builder) validate(config legion.Config) { b.noteRuntimeMistakes(config.Validate()) }

// noteRuntimeMistakes takes a joined error apart. A mistake in an agent of the file is noted at that agent's line.
func (b *builder) noteRuntimeMistakes(err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			b.noteRuntimeMistakes(each)
		}
		return
	}
	inAgent, isInAgent := errors.AsType[*step.DefinitionError](err)
	inSchedule, isInSchedule := errors.AsType[*scheduler.DefinitionError](err)
	switch {
	case isInSchedule:
		b.noteScheduleMistakes(b.keys.Schedules.ByName[inSchedule.Schedule], inSchedule.Err)
	case errors.Is(err, legion.ErrInvalid):
		// This is the kind that all the mistakes have, and not one of them.
	case isInAgent && b.keys.Agents.ByName[inAgent.Agent] != nil:
		b.check(b.keys.Agents.ByName[inAgent.Agent].At, inAgent.Err)
	default:
		b.check(doc.At{}, err)
	}
}
