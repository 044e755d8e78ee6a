package server_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/server"
)

func TestBadMessagesStoreNothing(t *testing.T) {
	p := start(t, setup{})
	for body, detail := range map[string]string{
		``:                                   "lacks the field agent",
		` `:                                  "not one JSON value",
		`null`:                               "must have type object",
		`[]`:                                 "must have type object",
		`{"agent":"echo","message":"hi"`:     "not one JSON value",
		`{"agent":"echo","message":"hi"} {}`: "after top-level value",
		`{"agent":"echo","mesage":"hi"}`:     `unknown field "mesage"`,
		`{"agent":"echo","Message":"hi"}`:    `unknown field "Message"`,
		`{"agent":"echo","message":7}`:       "body.message has type integer",
		`{"agent":"echo","message":" "}`:     "empty",
		`{"agent":null,"message":"hi"}`:      "body.agent has type null",

		`{"agent":"echo","message":"a","message":"b"}`:          `"message" twice`,
		`{"agent":"echo","message":"hi","agent_id":""}`:         "not an agent id",
		`{"agent":"echo","message":"hi","agent_id":"a/b"}`:      "not an agent id",
		`{"agent":"echo","message":"hi","metadata":{"n":1e99}}`: "body.metadata.n has type number",
		`{"agent":"echo","message":"hi","metadata":{"n":null}}`: "body.metadata.n has type null",
		`{"agent":"echo","images":[{"link":"x"}]}`:              "body.images[0] has the unknown field",
		`{"agent":"echo","images":[{"data":"!"}]}`:              "base64",
		`{"agent":"echo","images":[{}]}`:                        "either data or a URL",
		`{"metadata":` + strings.Repeat("[", 100_000):           "limit of 200",
	} {
		contains(t, p.post("/chat", body).problem(400, "invalid").Detail, detail)
	}
	const good = `{"agent":"echo","message":"hi"}`
	p.post("/chat", `{"agent":"echo","images":[{}`+strings.Repeat(",{}", 10_000)+`]}`).problem(413, "too-large")
	p.post("/chat", `{"agent":"nobody","message":"hi"}`).problem(404, "undefined-agent")
	p.post("/chat", good, "Content-Type", "text/plain").problem(415, "unsupported-media-type")
	p.post("/chat", good, "Content-Type", "").problem(415, "unsupported-media-type")
	p.post("/chat", good, "Content-Encoding", "gzip").problem(415, "unsupported-media-type")
	p.post("/chat", good, "Idempotency-Key", " ").problem(400, "invalid")
	p.post("/chat?async=true", good).problem(400, "invalid")
	equal(t, p.store.posts.Load(), 0)
	p.post("/chat", good, "Content-Type", "Application/JSON; charset=utf-8").is(200)
}

func TestBadQueries(t *testing.T) {
	p := start(t, setup{})
	p.chat("echo", "c", "hi").is(200)
	for _, path := range []string{
		"/chat?staus=idle",
		"/chat?status=asleep",
		"/chat?limit=1001",
		"/chat?limit=-1",
		"/chat?limit=4294967297",
		"/chat?limit=1&limit=2",
		"/chat?cursor=x",
		"/chat?sub_agents=1",
		"/chat?search=%zz",
		"/deliveries?status=lost",
		"/chat/a%00b",
		"/chat/a%2Fb",
		"/chat/c/journal?after=99",
		"/chat/c/events?after=99",
		"/chat/c/events?after=x",
	} {
		p.get(path).problem(400, "invalid")
	}
	p.get("/chat/c/events", "Last-Event-ID", "x").problem(400, "invalid")
	p.get("/health?from=monitor").is(200)
}

func TestUnknownRoutesAndMethods(t *testing.T) {
	p := start(t, setup{})
	for _, path := range []string{"/nothing", "/chat/", "//chat", "/chat/c/../../health", "/chat/c/nothing"} {
		p.get(path).problem(404, "no-route")
	}
	refused := p.do("PUT", "/chat/c", "{}")
	refused.problem(405, "method-not-allowed")
	equal(t, refused.header.Get("Allow"), "DELETE, GET, HEAD")
	p.get("/chat/c/cancel").problem(405, "method-not-allowed")
	p.get("/ws").problem(426, "upgrade-required")
	p.get("/ws", "Connection", "Upgrade", "Upgrade", "websocket").problem(400, "invalid")
}

// dial sends the start of a request by hand, and leaves the connection open.
func (p *process) dial(format string, args ...any) net.Conn {
	conn := must(net.Dial("tcp", strings.TrimSuffix(strings.TrimPrefix(p.url, "http://"), p.prefix)))
	p.Cleanup(func() { conn.Close() })
	must(0, conn.SetDeadline(time.Now().Add(patience)))
	must(fmt.Fprintf(conn, format, args...))
	return conn
}

// unfinished returns the answer to a POST whose body never ends.
func (p *process) unfinished(header, body string) response {
	const format = "POST %s/chat HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n%s\r\n\r\n%s"
	conn := p.dial(format, p.prefix, header, body)
	defer conn.Close()
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	equal(p, err, nil)
	defer resp.Body.Close()
	return response{p.TB, resp.StatusCode, resp.Header, string(must(io.ReadAll(resp.Body)))}
}

func TestRefusalsDoNotWaitForTheBody(t *testing.T) {
	p := start(t, setup{
		config:  legion.Config{Limits: legion.Limits{MessageBytes: 1000}},
		options: server.Options{Token: "t", ReadTimeout: time.Hour},
	})
	const signed = "Authorization: Bearer t\r\n"
	contains(t, p.unfinished(signed+"Content-Length: 1001", "").problem(413, "too-large").Detail, "1000")
	chunk := "800\r\n" + strings.Repeat(" ", 0x800) + "\r\n"
	p.unfinished(signed+"Transfer-Encoding: chunked", chunk).problem(413, "too-large")
	p.unfinished("Content-Length: 100", "{").problem(401, "unauthenticated")
	equal(t, p.store.posts.Load(), 0)
}
