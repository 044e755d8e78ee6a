package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/toolresult"
)

const (
	definite = true
	inDoubt  = false
)

func wantFailure(t *testing.T, s *Server, name, arguments string, notDone bool, says string) {
	t.Helper()
	_, err := run(t.Context(), s, name, arguments)
	if err == nil || errors.Is(err, agent.ErrNotDone) != notDone || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("%s: got %v (NotDone %t), want %q (%t)", name, err, errors.Is(err, agent.ErrNotDone), says, notDone)
	}
}

func TestNames(t *testing.T) {
	long := strings.Repeat("x", 100)
	seen := map[string]bool{}
	for _, pair := range [][2]string{{"s", "a.b"}, {"s", "a_b"}, {"s", "a/b"}, {"s_a", "b"}, {"s", "订单"}, {"s", "退款"}, {"s", long + "1"}, {"s", long + "2"}} {
		name := toolName(pair[0], pair[1])
		if seen[name] || !regexp.MustCompile(`^[\w-]{1,64}$`).MatchString(name) {
			t.Errorf("%q became %q", pair, name)
		}
		seen[name] = true
	}
	// Journals store these names, so they must never change.
	if !seen["s__a_b"] || !seen["s__a_b_2e7336dc"] {
		t.Errorf("got %v", seen)
	}
}

func TestCalls(t *testing.T) {
	for name, config := range map[string]Config{"stdio": fakeCommand(), "HTTP": {Name: "s", URL: newHTTPFake(t, nil).URL}} {
		t.Run(name, func(t *testing.T) {
			s := connect(t, config)
			if got := mustRun(t, s, "a.b", "{}") + mustRun(t, s, "a_b", "{}"); got != `"a.b key-1""a_b key-1"` {
				t.Errorf("got %s", got)
			}
			if got := find(s, "echo").Guarantee; got != agent.GuaranteeAtMostOnce {
				t.Errorf("a tool without hints is %s", got)
			}
			var calls sync.WaitGroup
			for i := range 20 {
				calls.Go(func() {
					arguments := fmt.Sprintf(`{"z":12345678901234567891,"a":%d}`, i)
					if got := mustRun(t, s, "echo", arguments); got != arguments {
						t.Errorf("got %s, want %s", got, arguments)
					}
				})
			}
			calls.Wait()
			session := s.current
			wantFailure(t, s, "refuse", "{}", definite, "cannot do {}")
			wantFailure(t, s, "error", `{"code":-32603,"message":"half done"}`, inDoubt, "half done")
			if mustRun(t, s, "pid", "{}"); s.current != session {
				t.Error("an error that the server answered with ended the session")
			}
			wantFailure(t, s, "error", `{"code":-32602,"message":"bad arguments"}`, definite, "bad arguments")
			_ = s.Close()
			wantFailure(t, s, "pid", "{}", definite, "MCP server")
		})
	}
}

func TestOversizedResult(t *testing.T) {
	for _, config := range []Config{fakeCommand(), {Name: "s", URL: newHTTPFake(t, nil).URL}, {Name: "s", URL: newHTTPFake(t, jsonResponses).URL}} {
		config.MaxResultBytes = 10_000
		s := connect(t, config)
		wantFailure(t, s, "echo", `{"a":"`+strings.Repeat("x", 100_000)+`"}`, inDoubt, "MCP server")
		mustRun(t, s, "pid", "{}")
	}
}

func TestBadConfig(t *testing.T) {
	for says, config := range map[string]Config{
		"the name must":  {Name: "a__b", Command: []string{"./missing"}},
		"give either":    {Name: "s"},
		"or a URL":       {Name: "s", Command: []string{"./missing"}, URL: "http://127.0.0.1"},
		"not valid":      {Name: "s", URL: "127.0.0.1"},
		"cannot connect": {Name: "s", Command: []string{"./missing"}},
	} {
		if _, err := Connect(t.Context(), config); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

// validate checks a value as the runtime does.
func validate(t *testing.T, schema json.RawMessage, value string) error {
	t.Helper()
	var s jsonschema.Schema
	var instance any
	if err := errors.Join(json.Unmarshal(schema, &s), json.Unmarshal([]byte(value), &instance)); err != nil {
		t.Fatalf("%s, %s: %v", schema, value, err)
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		t.Fatalf("%s: %v", schema, err)
	}
	return resolved.Validate(instance)
}

func TestSchemasAsServersSendThem(t *testing.T) {
	for _, c := range []struct{ schema, good, bad string }{
		{`{"$schema":"http://json-schema.org/draft-07/schema#","properties":{"a":{"$ref":"#/definitions/n"}},"definitions":{"n":{"type":"number"}}}`, `{"a":1}`, `{"a":""}`},
		{`{"properties":{"a":{"type":"array","items":[{"type":"string"}],"additionalItems":false}}}`, `{"a":[""]}`, `{"a":["",""]}`},
		{`{"$schema":"http://json-schema.org/draft-04/schema#","properties":{"a":{"minimum":1,"exclusiveMinimum":true,"required":true}}}`, `{"a":2}`, `{"a":0}`},
		{`{"properties":{"pattern":{"anyOf":[{"type":"string","pattern":"^(?!\\.)"}]}}}`, `{"pattern":"x"}`, `{"pattern":1}`},
		{`{"properties":null,"required":null}`, `{}`, `1`},
	} {
		schema := usableSchema(json.RawMessage(c.schema))
		if err := validate(t, schema, c.good); err != nil || validate(t, schema, c.bad) == nil {
			t.Errorf("%s became %s: %v", c.schema, schema, err)
		}
	}
	if got := usableSchema(toolresult.Encode(object{"$ref": "other.json"})); got != nil {
		t.Errorf("a schema that cannot resolve became %s", got)
	}
}
