// Package providertest is the suite that every model adapter passes, and the
// loopback servers that their own tests use.
package providertest

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/legion-go/legion/agent"
)

// Hello is the smallest request.
var Hello = agent.Request{Messages: []agent.Message{{Role: agent.RoleUser, Content: "Hello."}}}

// PNG begins as a PNG file does. In base64 it is iVBORw0KGgo=.
var PNG = []byte("\x89PNG\r\n\x1a\n")

// Received is a request that a server got.
type Received struct {
	*http.Request
	Body []byte
}

// Field returns a top-level field of the body, or nil.
func (r Received) Field(name string) json.RawMessage {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(r.Body, &fields)
	return fields[name]
}

// Serve starts a server for the test, and returns its URL and the requests that it gets.
func Serve(t testing.TB, handler http.HandlerFunc) (string, <-chan Received) {
	received := make(chan Received, 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		select {
		case received <- Received{r, body}:
		default:
		}
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, received
}

// Stream answers with these events.
func Stream(events string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, events)
		_ = http.NewResponseController(w).Flush()
	}
}

// Generate returns the model's reply, and fails the test on an error.
func Generate(t testing.TB, model agent.Model, req agent.Request) agent.Response {
	t.Helper()
	resp, err := model.Generate(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return resp
}

// Failure returns the model's error, and fails the test if any part of a reply came with it.
func Failure(t testing.TB, model agent.Model) *agent.ModelError {
	t.Helper()
	resp, err := model.Generate(t.Context(), Hello)
	failure, ok := errors.AsType[*agent.ModelError](err)
	if !ok || !cmp.Equal(resp, agent.Response{}) {
		t.Fatalf("got %.200v, %v; want only a ModelError", resp.Text, err)
	}
	return failure
}

// Validate calls the model's Validate method.
func Validate(model agent.Model) error { return model.(interface{ Validate() error }).Validate() }

// Mistakes fails the test unless each model's Validate says what its key does. The key "" is for no mistake.
func Mistakes(t testing.TB, models map[string][]agent.Model) {
	t.Helper()
	for says, each := range models {
		for i, model := range each {
			err := Validate(model)
			if (err == nil) != (says == "") || err != nil && !strings.Contains(err.Error(), says) {
				t.Errorf("model %d of %q: got %v", i+1, says, err)
			}
		}
	}
}

// EqualJSON fails the test unless got is the same JSON value as want.
func EqualJSON(t testing.TB, got []byte, want string) {
	t.Helper()
	var g, w any
	if err := errors.Join(json.Unmarshal(got, &g), json.Unmarshal([]byte(want), &w)); err != nil {
		t.Fatalf("%v in %s", err, got)
	}
	if diff := cmp.Diff(w, g); diff != "" {
		t.Errorf("JSON (-want +got):\n%s", diff)
	}
}
