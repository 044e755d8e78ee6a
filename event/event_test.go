package event_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/store/memory"
)

func TestTheManualListsEveryType(t *testing.T) {
	manual, err := os.ReadFile("../docs/events.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range event.Types() {
		if !strings.Contains(string(manual), "`"+name+"`") {
			t.Errorf("docs/events.md does not list %s", name)
		}
	}
}

// The manual promises that a struct has the name of its type in Go's style.
func TestEveryStructIsRegisteredUnderItsOwnName(t *testing.T) {
	var registered []string
	for _, name := range event.Types() {
		data, err := event.Decode(name, []byte("{}"))
		if err != nil {
			t.Fatal(err)
		}
		structName := reflect.TypeOf(data).Elem().Name()
		if !strings.EqualFold(structName, strings.ReplaceAll(name, "_", "")) {
			t.Errorf("the struct of %s is named %s", name, structName)
		}
		registered = append(registered, structName)
	}
	for _, structName := range structsWithATypeMethod(t) {
		if structName != "Unknown" && !slices.Contains(registered, structName) {
			t.Errorf("Decode does not know %s: add it to types, in event/event.go", structName)
		}
	}
}

func structsWithATypeMethod(t *testing.T) (names []string) {
	paths, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			if f, isFunc := declaration.(*ast.FuncDecl); isFunc && f.Recv != nil && f.Name.Name == "Type" {
				names = append(names, strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*"))
			}
		}
	}
	if len(names) == 0 {
		t.Fatal("no struct has a Type method")
	}
	return names
}

func TestAnUnknownTypeIsNoErrorButBrokenDataIs(t *testing.T) {
	data, err := event.Decode("from_the_future", []byte(`{"a":1}`))
	want := &event.Unknown{Name: "from_the_future", JSON: []byte(`{"a":1}`)}
	if err != nil || !reflect.DeepEqual(data, want) {
		t.Errorf("got %#v, %v", data, err)
	}
	if data, err := event.Decode("turn_ended", []byte(`{"turn":"one"}`)); err == nil {
		t.Errorf("got %#v, and no error", data)
	}
}

func TestEveryEventOfARunDecodesAndEncodesBackToTheSameJSON(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		seen := map[string]bool{}
		for _, e := range eventsOfARichRun(t) {
			data, err := e.Decode()
			if _, isUnknown := data.(*event.Unknown); err != nil || isUnknown {
				t.Fatalf("%s %s decodes to %T, %v", e.Type, e.Data, data, err)
			}
			var encoded bytes.Buffer
			encoder := json.NewEncoder(&encoded)
			encoder.SetEscapeHTML(false)
			if err := encoder.Encode(data); err != nil {
				t.Fatal(err)
			}
			if again := strings.TrimSpace(encoded.String()); data.Type() != e.Type || again != string(e.Data) {
				t.Errorf("%s %s encodes back to %s %s", e.Type, e.Data, data.Type(), again)
			}
			seen[e.Type] = true
		}
		// The random runs of internal/step decode every type of entry. These are the ones that this run must reach.
		for _, name := range strings.Fields(`text_delta turn_started turn_ended turn_failed resumed forked notice
			model_replied model_failed model_probed reply_rejected call_started attempt_failed call_ended
			child_started task_started task_lost wait_started wait_ended reconciled`) {
			if !seen[name] {
				t.Errorf("the run has no %s", name)
			}
		}
	})
}

// eventsOfARichRun runs a turn in which much goes wrong, and returns the events of every agent.
func eventsOfARichRun(t *testing.T) (events []legion.Event) {
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var mu sync.Mutex
	rt, err := legion.Start(ctx, legion.Config{
		Store:  memory.New(),
		Agents: []*agent.Agent{richAgent()},
		Logger: slog.New(slog.DiscardHandler),
		OnEvent: func(e legion.Event) {
			mu.Lock()
			defer mu.Unlock()
			events = append(events, e)
		},
	})
	must(err)
	defer rt.Close()

	const id = "rich"
	if _, err := rt.Agent("shop", id).Call(ctx, "Pay <all> of it, & now."); err == nil {
		t.Fatal("the first model call did not fail the turn")
	}
	reply, err := rt.Resume(ctx, id)
	for must(err); len(reply.Pending) > 0; must(err) {
		if request := reply.Pending[0]; request.Kind == agent.WaitApproval {
			must(rt.Approve(ctx, id, request.ID, legion.By("ann")))
		} else {
			must(rt.Resolve(ctx, id, request.ID, legion.Resolution{Result: []byte(`{"paid": true}`)}))
		}
		reply, err = rt.Wait(ctx, id, reply.Turn)
	}
	must(rt.Cancel(ctx, id))
	synctest.Wait()
	_, err = rt.Fork(ctx, id, 0, "copy")
	must(err)
	copied, err := rt.Journal(ctx, "copy", 0, 0)
	must(err)

	mu.Lock()
	defer mu.Unlock()
	return slices.Concat(events, copied)
}

// inOrder returns a model that takes each step once, whatever it is asked.
func inOrder(steps ...agenttest.Step) agenttest.Step {
	return func(ctx context.Context, req agent.Request) (agent.Response, error) {
		step := steps[0]
		steps = steps[1:]
		resp, err := step(ctx, req)
		resp.Usage = agent.Usage{InputTokens: 10, OutputTokens: 2}
		return resp, err
	}
}

func richAgent() *agent.Agent {
	type none struct{}
	timeOut := func(context.Context, none) (string, error) { return "", context.DeadlineExceeded }
	refuseForNow := func(context.Context, none) (string, error) { return "", agent.TryLater(errors.New("busy"), 0) }
	neverEnd := func(ctx context.Context, _ none) (string, error) {
		<-ctx.Done()
		return "", ctx.Err()
	}
	doNotKnow := func(context.Context, string) (agent.Verdict, error) { return agent.Verdict{}, nil }
	return &agent.Agent{
		Name:         "shop",
		OutputSchema: []byte(`{"type":"integer"}`),
		Agents:       []*agent.Agent{{Name: "helper", Model: agenttest.Script(agenttest.Say("Helped."))}},
		Tools: []agent.Tool{
			agent.Func("pay", "", timeOut, agent.AtMostOnce(), agent.NeedsApproval(), agent.Reconcile(doNotKnow)),
			agent.Func("ship", "", refuseForNow, agent.AtLeastOnce(), agent.Retry(agent.RetryPolicy{Attempts: 2})),
			agent.Func("index", "", neverEnd, agent.AtLeastOnce(), agent.Background()),
		},
		Model: inOrder(
			agenttest.Fail(&agent.ModelError{Err: errors.New("wrong key")}),
			agenttest.Together(
				agenttest.Call("pay", "{}"),
				agenttest.Call("ship", "{}"),
				agenttest.Call("index", "{}"),
				agenttest.Call("helper", `{"task": "Help."}`),
			),
			agenttest.Fail(&agent.ModelError{Err: errors.New("refused"), Refused: true}),
			agenttest.Say("OK"),
			agenttest.Say("Not a number."),
			agenttest.Say("7"),
		),
	}
}
