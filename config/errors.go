package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/legion-go/legion"
	doc "github.com/legion-go/legion/config/internal/document"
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

// aboutAgent matches the start of a line in which the runtime reports a mistake in an agent.
var aboutAgent = regexp.MustCompile(`^agent "([\w-]+)": `)

// validate notes what only the runtime finds: mistakes in Go parts, and in the tools that MCP servers list.
func (b *builder) validate(config legion.Config) {
	err := config.Validate()
	if err == nil {
		return
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		var at doc.At
		if m := aboutAgent.FindStringSubmatch(line); m != nil && b.keys.Agents.ByName[m[1]] != nil {
			at = b.keys.Agents.ByName[m[1]].At
			line = strings.TrimPrefix(line, m[0])
		}
		b.Fail(at, "%s", line)
	}
}
