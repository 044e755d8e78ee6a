// Package schema reads the JSON Schemas of tools and replies, in whichever dialect
// they were written, and checks values against them.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/legion-go/legion/internal/rawjson"
	"github.com/legion-go/legion/internal/text"
)

// Schema checks values.
type Schema struct {
	// JSON is the schema in draft 2020-12, which is what providers take.
	JSON     json.RawMessage
	compiled *jsonschema.Schema
}

// mostDepth bounds the nesting of a schema, and of a value that was decoded from a string.
const mostDepth = 1000

// Resolve prepares a schema, unless it has a mistake that would show only when a value is checked.
func Resolve(raw json.RawMessage) (*Schema, error) {
	modern, err := modernize(raw)
	if err != nil {
		return nil, err
	}
	return compile(modern)
}

// ErrNotAnObject is the error of [ResolveParameters] for the schema of another kind of value.
var ErrNotAnObject = errors.New(`it must be a schema with type "object"`)

// ResolveParameters is [Resolve] for a tool's arguments. Its JSON says at the
// top that they are an object, and which properties that has.
func ResolveParameters(raw json.RawMessage) (*Schema, error) {
	modern, err := modernize(raw)
	if err != nil {
		return nil, err
	}
	top := withReferenceInlined(modern)
	if string(modern) != "{}" && !describesObject(top) {
		return nil, ErrNotAnObject
	}
	top.Set("type", text.Marshal("object"))
	return compile(top.JSON())
}

// describesObject reports whether a schema names the type object, or names no type and has a keyword that suits one.
func describesObject(schema rawjson.Object) bool {
	if types := typesOf(schema); types != nil {
		return slices.Contains(types, "object")
	}
	keywords := []string{"properties", "additionalProperties", "allOf", "anyOf", "oneOf", "$ref"}
	return slices.ContainsFunc(keywords, func(keyword string) bool { return schema.Get(keyword) != nil })
}

var definitionReference = regexp.MustCompile(`^#/(\$defs|definitions|components/schemas)/([^/~%]+)$`)

// withReferenceInlined puts the members of a definition in the place of a reference to it.
// Many generators describe the whole value by one.
func withReferenceInlined(schema json.RawMessage) rawjson.Object {
	top := rawjson.ObjectOf(schema)
	reference := rawjson.String(top.Get("$ref"))
	if !definitionReference.MatchString(reference) {
		return top
	}
	target := top
	for name := range strings.SplitSeq(strings.TrimPrefix(reference, "#/"), "/") {
		target = rawjson.ObjectOf(target.Get(name))
	}
	for _, name := range []string{"type", "properties", "required"} {
		if top.Get(name) == nil {
			top.Set(name, target.Get(name))
		}
	}
	return top
}

func compile(modern json.RawMessage) (*Schema, error) {
	if err := checkLoops(modern); err != nil {
		return nil, err
	}
	document, err := decode(modern)
	if err != nil {
		return nil, err
	}
	const location = "legion:///schema"
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseRegexpEngine(compilePattern)
	// The default would read the files that a schema refers to.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(location)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, describe(invalid.Err)
	}
	if unloaded, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		other := strings.TrimPrefix(unloaded.URL, "legion:///")
		return nil, fmt.Errorf("it refers to another document, %.200q: copy that into its $defs", other)
	}
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), location, ""))
	}
	return &Schema{JSON: modern, compiled: compiled}, nil
}

// compilePattern uses Go's engine, whose time is linear, for all that it can read.
// The rest, such as the lookahead in many generated patterns, goes to one that backtracks.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if linear, err := regexp.Compile(pattern); err == nil {
		if strings.Contains(pattern, `\s`) {
			return anySpace{linear}, nil
		}
		return linear, nil
	}
	compiled, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		compiled, err = regexp2.Compile(pattern, regexp2.RE2)
	}
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = time.Second
	return backtracking{compiled}, nil
}

// anySpace lets \s match a no-break space and its kin, as in every engine but Go's.
type anySpace struct{ *regexp.Regexp }

var wideSpace = regexp.MustCompile(`\p{Z}`)

func (p anySpace) MatchString(s string) bool {
	return p.Regexp.MatchString(s) || p.Regexp.MatchString(wideSpace.ReplaceAllString(s, " "))
}

type backtracking struct{ *regexp2.Regexp }

// MatchString is false for text that takes too long.
func (b backtracking) MatchString(s string) bool {
	matches, _ := b.Regexp.MatchString(s)
	return matches
}

// decode keeps numbers as they were written, so that they are compared exactly.
func decode(raw json.RawMessage) (any, error) {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	if err != nil {
		return nil, err
	}
	return value, checkNumbers(value)
}

const mostDigits = 1000

// longExponent matches an exponent of mostDigits or more.
var longExponent = regexp.MustCompile(`[eE][-+]?0*[1-9]\d{3}`)

// checkNumbers refuses a number that would take long to work out exactly.
func checkNumbers(value any) error {
	switch value := value.(type) {
	case json.Number:
		if len(value) > mostDigits || longExponent.MatchString(string(value)) {
			return fmt.Errorf("the number %.30s has more than %d digits", value, mostDigits)
		}
	case []any:
		for _, item := range value {
			if err := checkNumbers(item); err != nil {
				return err
			}
		}
	case map[string]any:
		for _, member := range value {
			if err := checkNumbers(member); err != nil {
				return err
			}
		}
	}
	return nil
}

// describe lists the innermost causes of a mismatch, on one line.
func describe(err error) error {
	mismatch, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	const most = 10
	var causes []string
	for open := []*jsonschema.ValidationError{mismatch}; len(open) > 0 && len(causes) < most; {
		next := open[0]
		open = slices.Concat(next.Causes[:min(len(next.Causes), most)], open[1:])
		if len(next.Causes) == 0 {
			next.ErrorKind = withAllDigits(next.ErrorKind)
			causes = append(causes, strings.TrimPrefix(next.Error(), "at '': "))
		}
	}
	slices.Sort(causes)
	return errors.New(strings.Join(slices.Compact(causes), "; "))
}
