package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/text"
)

// The limits that a snippet cannot configure.
const (
	// MaxValue bounds the arguments of a call, and a snippet's result, as JSON.
	MaxValue = 16 << 20
	// MaxDepth bounds the nesting of JSON.
	MaxDepth = 200
	// MaxLog bounds what a snippet prints.
	MaxLog = 16 << 10
	// MaxBindings bounds the number of kept variables.
	MaxBindings = 10_000
	// MaxSleep bounds one sleep.
	MaxSleep = 3650 * 24 * time.Hour

	// maxText bounds an error, and a log with the notes that follow it.
	maxText = 2 * MaxLog
)

// ErrTooDeep completes a sentence about a value.
var ErrTooDeep = fmt.Errorf("is nested deeper than the limit of %d levels", MaxDepth)

// CheckJSON returns an error that completes a sentence about the value.
func CheckJSON(value []byte) error {
	if text.CheckDepth(value, MaxDepth) != nil {
		return ErrTooDeep
	}
	if !json.Valid(value) || !utf8.Valid(value) {
		return errors.New("is not valid JSON")
	}
	return nil
}

// CheckValue is [CheckJSON] for a value that leaves a snippet.
func CheckValue(value []byte) error {
	if len(value) > MaxValue {
		return fmt.Errorf("is larger than the limit of %s", Size(MaxValue))
	}
	return CheckJSON(value)
}

// Size formats a number of bytes.
func Size(bytes int) string { return humanize.IBytes(uint64(max(bytes, 0))) }

// Spending is what a script has spent on calls. The worker holds the code to it,
// and the host holds the worker to it.
type Spending struct{ calls, bytes int }

// Add admits a call, or says which limit it breaks.
func (s *Spending) Add(call agent.ScriptCall, snippet *agent.Snippet) error {
	s.calls++
	if s.calls > snippet.MaxCalls {
		return fmt.Errorf("call limit: the code tried to make more than %d calls", snippet.MaxCalls)
	}
	if call.Tool == "" {
		if call.Sleep < 0 || call.Sleep > MaxSleep || call.Arguments != nil {
			return errors.New("invalid sleep")
		}
		return nil
	}
	if !slices.Contains(snippet.Tools, call.Tool) {
		return errors.New("call of an unknown tool")
	}
	if err := CheckValue(call.Arguments); err != nil {
		return fmt.Errorf("the argument of %s %w", call.Tool, err)
	}
	if call.Arguments[0] != '{' {
		return fmt.Errorf("the argument of %s is not an object", call.Tool)
	}
	// A replay reports all its calls in one reply, so their sum needs a bound.
	s.bytes += len(call.Arguments)
	if s.bytes > snippet.Memory {
		return fmt.Errorf("memory limit: the arguments of the code's calls come to more than %s", Size(snippet.Memory))
	}
	return nil
}

// MaxReply bounds the payload of a reply about snippet.
func MaxReply(snippet *agent.Snippet) uint64 {
	const perEntry = 128 // a tool's name and the lengths around it
	size := float64(MaxValue+2*maxText) + float64(snippet.Memory) + float64(snippet.MaxBindingBytes) +
		perEntry*(float64(snippet.MaxCalls)+MaxBindings)
	for name := range snippet.Bindings {
		size += float64(len(name) + perEntry)
	}
	return uint64(min(max(size, 0), math.MaxInt/2))
}

// Merge applies changes, in which nil removes a variable, to the snippet's
// bindings. It fails if the outcome breaks a limit.
func Merge(snippet *agent.Snippet, changes map[string]json.RawMessage) (map[string]json.RawMessage, error) {
	merged := make(map[string]json.RawMessage, len(snippet.Bindings)+len(changes))
	maps.Copy(merged, snippet.Bindings)
	maps.Copy(merged, changes)
	size := 0
	for name, value := range merged {
		if value == nil {
			delete(merged, name)
			continue
		}
		size += len(name) + len(value)
	}
	return merged, CheckBindings(len(merged), size, snippet)
}

// CheckBindings says which limit a set of variables breaks. Size counts names and values.
func CheckBindings(count, size int, snippet *agent.Snippet) error {
	if size > snippet.MaxBindingBytes {
		return fmt.Errorf("they are larger than the limit of %s", Size(snippet.MaxBindingBytes))
	}
	if count > MaxBindings {
		return fmt.Errorf("there are more than the limit of %d", MaxBindings)
	}
	return nil
}
