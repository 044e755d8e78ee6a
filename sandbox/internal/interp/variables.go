package interp

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/sandbox/internal/engine"
	"github.com/legion-go/legion/sandbox/internal/number"
	"github.com/legion-go/legion/sandbox/internal/wire"
)

// variables collects how a snippet changed its bindings.
type variables struct {
	// changes has nil for a variable that is gone.
	changes map[string]json.RawMessage
	// count is the number of new values in changes.
	count int
	// size is their bytes, with their names.
	size int
	// dropped names each variable that could not be kept, with the reason.
	dropped []string
}

// load returns a kept variable as {value} or, if the engine's parser would round it, as {text}.
func (s *Script) load(name string) []byte {
	value := validUTF8(s.snippet.Bindings[name])
	if number.HasLong(value) {
		return fmt.Appendf(nil, `{"value":null,"text":%s}`, must(json.Marshal(string(value))))
	}
	return fmt.Appendf(nil, `{"value":%s,"text":null}`, value)
}

// keepVariables returns the changes to the bindings of a script that has ended.
// If that fails, the script's result stands and so do the old bindings.
func (s *Script) keepVariables() map[string]json.RawMessage {
	if !s.snippet.KeepBindings {
		return nil
	}
	v := &s.variables
	v.changes = map[string]json.RawMessage{}
	err := s.vm.Run(func() { s.command("keepVariables") })
	if err == nil && len(v.changes) > 0 {
		_, err = wire.Merge(s.snippet, v.changes)
	}
	if err != nil {
		reason := explainStop(err, s.snippet)
		s.output.note("This code's variables were not kept, and earlier ones are unchanged: " + reason)
		return nil
	}
	if len(v.dropped) > 0 {
		s.output.note("Variables not kept: " + strings.Join(v.dropped, ", "))
	}
	return v.changes
}

// keep records a variable's JSON, which is empty for undefined.
func (v *variables) keep(name, value string, snippet *agent.Snippet) {
	old, existed := snippet.Bindings[name]
	switch {
	case value == string(old):
		return
	case value == "" && existed:
		v.changes[name] = nil
		return
	}
	data := []byte(value)
	if err := wire.CheckJSON(data); err != nil {
		v.drop(name, "it "+err.Error(), snippet)
		return
	}
	v.count++
	v.size += len(name) + len(data)
	if err := wire.CheckBindings(v.count, v.size, snippet); err != nil {
		engine.Abandon(err)
	}
	v.changes[name] = data
}

// drop also forgets the variable's earlier value, which is now out of date.
func (v *variables) drop(name, reason string, snippet *agent.Snippet) {
	const (
		enoughToFillANote = 200
		longestPart       = 100
	)
	if len(v.dropped) < enoughToFillANote {
		v.dropped = append(v.dropped, clip(name, longestPart)+" ("+clip(reason, longestPart)+")")
	}
	v.keep(name, "", snippet)
}
