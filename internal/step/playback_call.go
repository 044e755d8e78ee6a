package step

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/legion-go/legion/internal/rawjson"
	"github.com/legion-go/legion/internal/text"
)

// MadeCall is a call as a playback compares it.
type MadeCall struct {
	Tool string
	// Arguments are JSON. Arguments that were not are given as a JSON string.
	Arguments json.RawMessage
}

// matcher says which calls are the same, under today's definition.
type matcher struct {
	def *Definition
	// anyArguments names the tools whose arguments are not compared.
	anyArguments []string
}

// keyOf returns a text that is the same for two calls if they reach the same tool with the same values.
func (m matcher) keyOf(c MadeCall) string {
	name := c.Tool
	arguments := c.Arguments
	if t := m.def.tools[name]; t != nil {
		name = t.Name
		if mended, err := m.def.conform(arguments, t.schema); err == nil {
			arguments = mended
		}
	}
	if slices.Contains(m.anyArguments, name) {
		return name
	}
	return name + " " + canonicalJSON(arguments)
}

// unmatched returns the calls of each list that the other lacks, in whatever order it has its own.
func (m matcher) unmatched(recorded, today []MadeCall) (onlyRecorded, onlyToday []MadeCall) {
	return m.without(recorded, today), m.without(today, recorded)
}

func (m matcher) without(calls, others []MadeCall) (left []MadeCall) {
	counts := map[string]int{}
	for _, c := range others {
		counts[m.keyOf(c)]++
	}
	for _, c := range calls {
		key := m.keyOf(c)
		counts[key]--
		if counts[key] < 0 {
			left = append(left, c)
		}
	}
	return left
}

// canonicalJSON writes a value so that neither the order of its keys nor the spelling of its numbers shows.
func canonicalJSON(raw json.RawMessage) string {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return string(raw)
	}
	return string(text.Marshal(withCanonicalNumbers(value)))
}

func withCanonicalNumbers(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key, member := range v {
			v[key] = withCanonicalNumbers(member)
		}
	case []any:
		for i, item := range v {
			v[i] = withCanonicalNumbers(item)
		}
	case json.Number:
		number := string(rawjson.AsInteger(json.RawMessage(v)))
		if !rawjson.IsInteger(number) && rawjson.FitsFloat(number) {
			nearest, _ := strconv.ParseFloat(number, 64)
			number = strconv.FormatFloat(nearest, 'g', -1, 64)
		}
		return json.Number(number)
	}
	return value
}
