package runtime_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/memory"
	"github.com/legion-go/legion/test/support/faultstore"
	"github.com/legion-go/legion/test/support/outputtest"
)

// world is a store and the processes on it, on a fake clock. Its bubble fails
// a test that leaves a goroutine behind. Tests that kill real processes are in test/integration.
type world struct {
	*testing.T
	ctx   context.Context
	store store.Store
	log   outputtest.Buffer
}

func inWorld(t *testing.T, test func(w *world)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		// A test that hangs runs out of fake time at once.
		ctx, cancel := context.WithTimeout(t.Context(), 24*time.Hour)
		defer cancel()
		w := &world{T: t, ctx: ctx, store: memory.New()}
		t.Cleanup(func() {
			if t.Failed() {
				t.Log(w.log.String())
			}
		})
		test(w)
	})
}

// process is a runtime whose line to the store a test can cut or tap.
type process struct {
	*legion.Runtime
	cut atomic.Bool
	tap atomic.Pointer[faultstore.Interceptor]
}

func (p *process) intercept(i faultstore.Interceptor) { p.tap.Store(&i) }

// start starts a process with recovery on.
func (w *world) start(agents ...*agent.Agent) *process {
	return w.startWith(legion.Config{Agents: agents, Recovery: &recovery.Config{}})
}

func (w *world) startWith(config legion.Config) *process {
	w.Helper()
	p := &process{}
	if config.Store == nil {
		config.Store = w.store
	}
	config.Store = faultstore.Wrap(config.Store, func(call faultstore.Call, apply func() error) error {
		if p.cut.Load() {
			return faultstore.ErrInjected
		}
		if tap := p.tap.Load(); tap != nil {
			return (*tap)(call, apply)
		}
		return apply()
	})
	config.Logger = slog.New(slog.NewTextHandler(&w.log, nil))
	p.Runtime = must(legion.Start(w.ctx, config))
	w.Cleanup(func() { _ = p.Close() })
	return p
}

// lose cuts a process off for good, and lets its lease run out.
func (w *world) lose(p *process) {
	synctest.Wait()
	p.cut.Store(true)
	_ = p.Close()
	w.pass(20 * time.Second)
}

// pass lets time go by, and everything that it starts come to rest.
func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) show(p *process, id string) legion.State { return must(p.Show(w.ctx, id)) }

// cast sends a message to the conversation "a" of the agent "test", and lets it come to rest.
func (w *world) cast(p *process, message string, options ...legion.MessageOption) {
	must(p.Agent("test", "a").Cast(w.ctx, message, options...))
	synctest.Wait()
}

func (w *world) call(p *process, message string, options ...legion.MessageOption) (legion.Reply, error) {
	return p.Agent("test", "a").Call(w.ctx, message, options...)
}

func (w *world) wait(p *process) legion.Reply { return must(p.Wait(w.ctx, "a", 0)) }

// events returns an agent's entries of one type.
func (w *world) events(p *process, id, kind string) []legion.Event {
	return slices.DeleteFunc(must(p.Journal(w.ctx, id, 0, 1000)), func(e legion.Event) bool { return e.Type != kind })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.2000q does not contain %q", text, part)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%.2000q contains %q", text, part)
		}
	}
}

func testAgent(model agent.Model, tools ...agent.Tool) *agent.Agent {
	return &agent.Agent{Name: "test", Model: model, Tools: tools}
}

// callThenEcho calls a tool, and replies with its result.
func callThenEcho(tool string) *agenttest.Model {
	return agenttest.Script(agenttest.Call(tool, "{}"), agenttest.Echo())
}

// probe is a tool that records its calls.
type probe struct {
	agent.Tool
	mu    sync.Mutex
	calls []agent.Call
}

// newProbe returns a tool that does, on its nth call, what do says. With no do it answers "ok".
func newProbe(name string, do func(ctx context.Context, n int) (string, error), options ...agent.ToolOption) *probe {
	p := &probe{}
	p.Tool = agent.Func(name, "A probe.", func(ctx context.Context, _ map[string]json.RawMessage) (string, error) {
		p.mu.Lock()
		p.calls = append(p.calls, agent.CallFrom(ctx))
		n := len(p.calls)
		p.mu.Unlock()
		if do == nil {
			return "ok", nil
		}
		return do(ctx, n)
	}, options...)
	return p
}

func (p *probe) seen() []agent.Call {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.calls)
}

func (p *probe) count() int { return len(p.seen()) }

// hangFirst has a tool's first call last until its context ends.
func hangFirst(ctx context.Context, n int) (string, error) {
	if n > 1 {
		return "ok", nil
	}
	<-ctx.Done()
	return "", ctx.Err()
}

// taking has each call of a tool last for d.
func taking(d time.Duration) func(context.Context, int) (string, error) {
	return func(ctx context.Context, _ int) (string, error) {
		select {
		case <-time.After(d):
			return "ok", nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

func roles(s legion.State) (list []agent.Role) {
	for _, m := range s.Conversation.Messages {
		list = append(list, m.Role)
	}
	return list
}

// paired fails unless every tool call of a request is followed by its result.
func paired(t testing.TB, messages []agent.Message) {
	t.Helper()
	var owed []agent.ToolCall
	for i, m := range messages {
		switch {
		case m.Role == agent.RoleTool && len(owed) > 0 && owed[0].ID == m.ToolCallID:
			owed = owed[1:]
		case m.Role == agent.RoleTool || len(owed) > 0:
			t.Fatalf("message %d (%s) is not the result that is due; owed: %v", i, m.Role, owed)
		default:
			owed = m.ToolCalls
		}
	}
	if len(owed) > 0 {
		t.Fatalf("calls without results: %v", owed)
	}
}

func lastRequest(m *agenttest.Model) agent.Request {
	requests := m.Requests()
	return requests[len(requests)-1]
}
