package config

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	doc "github.com/legion-go/legion/config/internal/document"
	"github.com/legion-go/legion/internal/rawjson"
)

// approval returns a tool's rule and its timeout, or neither.
func (b *builder) approval(k *toolKeys, parameters json.RawMessage) (func(json.RawMessage) bool, time.Duration) {
	timeout := k.ApprovalTimeout.Get(b.Reader)
	switch a := &k.Approval; {
	case !a.Given():
		b.refuse("the tool needs no approval: add approval: true, or remove the timeout", k.ApprovalTimeout.At)
	case !a.Always.Given():
		return b.approvalRule(a, parameters).needs, timeout
	case a.Always.Get(b.Reader):
		return func(json.RawMessage) bool { return true }, timeout
	}
	return nil, 0
}

func (b *builder) approvalRule(k *approvalKeys, parameters json.RawMessage) rule {
	r := b.Reader
	rule := rule{
		argument: k.Argument.Get(r),
		above:    doc.Exact(r, k.Above),
		below:    doc.Exact(r, k.Below),
		in:       doc.Strings(r, k.In),
		notIn:    doc.Strings(r, k.NotIn),
	}
	rule.numeric = k.Above.Given() || k.Below.Given()
	listed := rule.in != nil || rule.notIn != nil || k.In.Broken || k.NotIn.Broken
	if rule.numeric == listed && !k.Broken && !k.Argument.Broken {
		b.Fail(k.At, "give above or below, for a number, or else in or not_in, with at least one value")
	}
	var schema struct{ Properties map[string]json.RawMessage }
	if json.Unmarshal(parameters, &schema) == nil && len(schema.Properties) > 0 && rule.argument != "" && schema.Properties[rule.argument] == nil {
		b.Unknown(k.Argument, "argument", rule.argument, func() []string { return slices.Sorted(maps.Keys(schema.Properties)) })
	}
	return rule
}

// rule asks for approval by one argument. It fails closed: a call goes
// unasked only if it has the argument, of the right type and harmless.
type rule struct {
	argument string
	numeric  bool
	// above and below are empty where there is no bound.
	above, below json.Number
	in, notIn    []string
}

// needs looks at every member that a tool could take for the argument, since
// JSON decoders differ over repeated names and over case.
func (r rule) needs(arguments json.RawMessage) bool {
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return true
	}
	found := false
	for decoder.More() {
		token, err := decoder.Token()
		var value json.RawMessage
		if err != nil || decoder.Decode(&value) != nil {
			return true
		}
		name, _ := token.(string)
		if strings.EqualFold(name, r.argument) && !r.harmless(string(value)) {
			return true
		}
		found = found || name == r.argument
	}
	return !found
}

func (r rule) harmless(value string) bool {
	if r.numeric {
		return rawjson.Kind([]byte(value)) == "number" &&
			(r.below == "" || rawjson.CompareNumbers(value, string(r.below)) >= 0) &&
			(r.above == "" || rawjson.CompareNumbers(value, string(r.above)) <= 0)
	}
	if value != "true" && value != "false" && (value[0] != '"' || json.Unmarshal([]byte(value), &value) != nil) {
		return false
	}
	named := slices.ContainsFunc(r.in, func(each string) bool { return strings.EqualFold(each, strings.TrimSpace(value)) })
	return !named && (r.notIn == nil || slices.Contains(r.notIn, value))
}
