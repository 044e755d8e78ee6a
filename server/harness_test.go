package server_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/server"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/memory"
	"github.com/legion-go/legion/test/support/outputtest"
)

func TestMain(m *testing.M) {
	if address := os.Getenv(subscribeTo); address != "" {
		holdSubscriptions(address)
		return
	}
	goleak.VerifyTestMain(m)
}

// patience bounds every wait, so that a broken test fails and does not hang.
const patience = 30 * time.Second

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func receive[T any](t testing.TB, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func contains(t testing.TB, s, part string) {
	t.Helper()
	if !strings.Contains(s, part) {
		t.Fatalf("%q is not in %.2000s", part, s)
	}
}

// gate holds up those who pass it until it is opened.
type gate struct {
	reached, opened chan struct{}
	open            func()
}

func newGate() *gate {
	g := &gate{reached: make(chan struct{}, 100), opened: make(chan struct{})}
	g.open = sync.OnceFunc(func() { close(g.opened) })
	return g
}

func (g *gate) pass(ctx context.Context) error {
	g.reached <- struct{}{}
	select {
	case <-g.opened:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// faultyStore is a store in memory that can be down, slow or broken.
type faultyStore struct {
	store.Store
	down, hung, panics atomic.Bool
	// The next commit waits at these, before it is applied and after.
	beforeCommit, afterCommit atomic.Pointer[gate]
	posts                     atomic.Int64
}

var errDown = errors.New("connect to db.internal as hunter2: refused")

func (s *faultyStore) fault(ctx context.Context) error {
	if s.hung.Load() {
		<-ctx.Done()
		return ctx.Err()
	}
	if s.down.Load() {
		return errDown
	}
	return nil
}

func (s *faultyStore) Post(ctx context.Context, posts []store.Post) ([]store.Posted, error) {
	if err := s.fault(ctx); err != nil {
		return nil, err
	}
	defer s.posts.Add(int64(len(posts)))
	return s.Store.Post(ctx, posts)
}

func (s *faultyStore) Commit(ctx context.Context, writes []store.Write) ([]store.Committed, error) {
	if err := s.fault(ctx); err != nil {
		return nil, err
	}
	if g := s.beforeCommit.Swap(nil); g != nil {
		_ = g.pass(ctx)
	}
	committed, err := s.Store.Commit(ctx, writes)
	if g := s.afterCommit.Swap(nil); g != nil {
		_ = g.pass(ctx)
	}
	return committed, err
}

func (s *faultyStore) Load(ctx context.Context, loads []store.Load) ([]store.Loaded, error) {
	if err := s.fault(ctx); err != nil {
		return nil, err
	}
	return s.Store.Load(ctx, loads)
}

func (s *faultyStore) List(ctx context.Context, f store.Filter) ([]store.Head, error) {
	if err := s.fault(ctx); err != nil {
		return nil, err
	}
	return s.Store.List(ctx, f)
}

func (s *faultyStore) Entries(ctx context.Context, r store.Range) ([][]byte, error) {
	if s.panics.Load() {
		panic("the store broke")
	}
	if err := s.fault(ctx); err != nil {
		return nil, err
	}
	return s.Store.Entries(ctx, r)
}

// setup is what a test changes about its process.
type setup struct {
	config legion.Config
	// options have NoToken set for them, unless they have credentials.
	options server.Options
	// store, if set, is shared with another process.
	store *faultyStore
	// mount, if set, puts the handler in an application's server.
	mount func(web *httptest.Server, api http.Handler)
	// prefix is where mount put it.
	prefix string
}

// process is a runtime and its server. It has the agents "echo" and "slow", which waits at model.
type process struct {
	testing.TB
	rt     *legion.Runtime
	api    *server.Server
	store  *faultyStore
	logs   *outputtest.Buffer
	model  *gate
	url    string
	prefix string
	client *http.Client
}

func start(t testing.TB, s setup) *process {
	p := &process{
		TB:     t,
		store:  s.store,
		logs:   new(outputtest.Buffer),
		model:  newGate(),
		prefix: s.prefix,
	}
	if p.store == nil {
		p.store = &faultyStore{Store: memory.New()}
	}
	slow := agenttest.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
		if err := p.model.pass(ctx); err != nil {
			return agent.Response{}, err
		}
		return agenttest.Echo()(ctx, req)
	})
	log := slog.New(slog.NewTextHandler(p.logs, nil))
	s.config.Store, s.config.Logger, s.options.Logger = p.store, log, log
	s.config.Agents = append(
		s.config.Agents,
		&agent.Agent{Name: "echo", Model: agenttest.Echo()},
		&agent.Agent{Name: "slow", Model: slow},
	)
	p.rt = must(legion.Start(t.Context(), s.config))
	hasUsers := s.options.JWT != nil || s.options.Identify != nil
	s.options.NoToken = s.options.Token+s.options.ChatToken == "" && s.options.Authorize == nil && !hasUsers
	p.api = must(server.New(p.rt, s.options))
	web := httptest.NewUnstartedServer(p.api)
	web.Config.ErrorLog = slog.NewLogLogger(log.Handler(), slog.LevelError)
	if s.mount != nil {
		s.mount(web, p.api)
	}
	if web.EnableHTTP2 {
		web.StartTLS()
	} else {
		web.Start()
	}
	p.url, p.client = web.URL+s.prefix, web.Client()
	p.client.Timeout = patience
	t.Cleanup(func() {
		p.model.open()
		p.store.down.Store(false)
		p.store.hung.Store(false)
		if err := p.rt.Close(); err != nil {
			t.Error(err)
		}
		web.Close()
	})
	return p
}

// response is an answer that has been checked against the OpenAPI document.
type response struct {
	t      testing.TB
	status int
	header http.Header
	body   string
}

// request takes headers as names and values in turn. An empty value removes one.
func (p *process) request(method, path, body string, headers ...string) *http.Request {
	r := must(http.NewRequestWithContext(p.Context(), method, p.url+path, strings.NewReader(body)))
	if body != "" {
		r.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Del(headers[i])
		if headers[i+1] != "" {
			r.Header.Set(headers[i], headers[i+1])
		}
	}
	r.Host = r.Header.Get("Host")
	return r
}

func (p *process) send(r *http.Request) response {
	p.Helper()
	resp, err := p.client.Do(r)
	if err != nil {
		p.Error(err)
		return response{t: p.TB}
	}
	defer resp.Body.Close()
	got := response{p.TB, resp.StatusCode, resp.Header, string(must(io.ReadAll(resp.Body)))}
	if err := conforms(r.Method, strings.TrimPrefix(r.URL.EscapedPath(), p.prefix), got); err != nil {
		p.Errorf("%s %s: %d %.500s: %v", r.Method, r.URL.Path, got.status, got.body, err)
	}
	return got
}

func (p *process) do(method, path, body string, headers ...string) response {
	p.Helper()
	return p.send(p.request(method, path, body, headers...))
}

func (p *process) get(path string, headers ...string) response {
	p.Helper()
	return p.do(http.MethodGet, path, "", headers...)
}

func (p *process) post(path, body string, headers ...string) response {
	p.Helper()
	return p.do(http.MethodPost, path, body, headers...)
}

func (p *process) chat(name, id, message string, headers ...string) response {
	p.Helper()
	body := must(json.Marshal(map[string]string{"agent": name, "agent_id": id, "message": message}))
	return p.post("/chat", string(body), headers...)
}

func (p *process) state(id string) legion.State { return must(p.rt.Show(p.Context(), id)) }

func (p *process) journal(id string) string {
	return string(must(json.Marshal(must(p.rt.Journal(p.Context(), id, 0, 1000)))))
}

// later makes a request in the background.
func later(request func() response) <-chan response {
	answer := make(chan response, 1)
	go func() { answer <- request() }()
	return answer
}

func (r response) is(status int) response {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("got %d %.500s, want %d", r.status, r.body, status)
	}
	return r
}

func as[T any](r response) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.body), &value); err != nil {
		r.t.Fatalf("%.500s: %v", r.body, err)
	}
	return value
}

func (r response) reply(code int, status legion.Status) legion.Reply {
	r.t.Helper()
	reply := as[legion.Reply](r.is(code))
	equal(r.t, reply.Status, status)
	return reply
}

type problem struct {
	Type, Detail, Limit string
	Status              int
	AgentID             string `json:"agent_id"`
	Turn                int64
}

func (r response) problem(status int, kind string) problem {
	r.t.Helper()
	p := as[problem](r.is(status))
	equal(r.t, p.Type, "urn:legion:problem:"+kind)
	equal(r.t, p.Status, status)
	equal(r.t, r.header.Get("Content-Type"), "application/problem+json")
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		equal(r.t, must(time.ParseDuration(r.header.Get("Retry-After")+"s")) >= time.Second, true)
	}
	return p
}
