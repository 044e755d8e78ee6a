package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// question is in the message that begins each turn, so that the provider can count turns without parsing a request.
const question = "QUESTION"

// behaviour says what the loopback provider does.
type behaviour struct {
	// Calls is how many calls of the tool "read" it makes in a turn, one after another, before it replies.
	Calls int
	// Delay is how long it works on a request.
	Delay time.Duration
	// AtOnce, unless zero, is how many requests it works on at once. It refuses more with 429 and Retry-After: 1.
	AtOnce int
	// Gather, unless zero, holds each turn's reply back until so many turns have come that far.
	Gather int
}

// traffic is what the provider has seen.
type traffic struct {
	Connections, Requests, Refused int
	// Bytes counts the bodies of all requests, and OpeningBytes those of the first in each turn.
	Bytes, OpeningBytes int64
	// Gathered is the most replies that were held back at once.
	Gathered int
}

// provider speaks just enough of each API. It reads every request to its end, and parses none.
type provider struct {
	behaviour
	gathered chan struct{}
	buffers  sync.Pool

	mu sync.Mutex
	traffic
	working, held int
}

// gatherPatience ends a gathering that a contender's own limits keep from ever being complete.
const gatherPatience = 30 * time.Second

// serveProvider tells its parent its address and, once released, its traffic.
func serveProvider(o order, p parent) error {
	pr := &provider{behaviour: o.Behaviour, gathered: make(chan struct{})}
	pr.buffers.New = func() any { return new(bytes.Buffer) }
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	web := &http.Server{Handler: pr, ConnState: func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			pr.count(func() { pr.Connections++ })
		}
	}}
	go func() { _ = web.Serve(listener) }() // It ends with the process.
	if err := p.tell(news{URL: "http://" + listener.Addr().String()}); err != nil {
		return err
	}
	<-p.released
	pr.mu.Lock()
	defer pr.mu.Unlock()
	return p.tell(news{Traffic: pr.traffic})
}

func (p *provider) count(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	turns, results, err := p.read(r.Body)
	if err != nil {
		return
	}
	if !p.admit() {
		w.Header().Set("Retry-After", "1")
		http.Error(w, `{"error":{"code":"rate_limit_exceeded"}}`, http.StatusTooManyRequests)
		return
	}
	time.Sleep(p.Delay)
	events := replyEvents(r.URL.Path)
	if results < turns*p.Calls {
		events = callEvents(results + 1)
	} else if p.Gather > 0 {
		p.gather()
	}
	p.count(func() { p.working-- })
	w.Header().Set("Content-Type", "text/event-stream")
	// The end of the body follows the last event in a packet of its own, as it does from a real server.
	_, _ = io.WriteString(w, events)
	_ = http.NewResponseController(w).Flush()
}

// read returns how many turns and results of tools a request holds.
func (p *provider) read(body io.Reader) (turns, results int, err error) {
	buffer := p.buffers.Get().(*bytes.Buffer)
	defer p.buffers.Put(buffer)
	buffer.Reset()
	size, err := buffer.ReadFrom(body)
	turns = bytes.Count(buffer.Bytes(), []byte(question))
	results = bytes.Count(buffer.Bytes(), []byte(`"tool_call_id"`))
	p.count(func() {
		p.Requests++
		p.Bytes += size
		if results == (turns-1)*p.Calls {
			p.OpeningBytes += size
		}
	})
	return turns, results, err
}

func (p *provider) admit() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.AtOnce > 0 && p.working >= p.AtOnce {
		p.Refused++
		return false
	}
	p.working++
	return true
}

func (p *provider) gather() {
	p.count(func() {
		p.held++
		p.Gathered = max(p.Gathered, p.held)
		if p.held == p.Gather {
			close(p.gathered)
		}
	})
	select {
	case <-p.gathered:
	case <-time.After(gatherPatience):
		p.count(func() { p.held-- })
	}
}

func dataEvents(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func chatEvents(delta, finish string) string {
	return dataEvents(
		`{"choices":[{"index":0,"delta":`+delta+`}]}`,
		`{"choices":[{"index":0,"delta":{},"finish_reason":"`+finish+`"}]}`,
		`{"choices":[],"usage":{"prompt_tokens":1000,"completion_tokens":20,"total_tokens":1020}}`,
		"[DONE]")
}

// callEvents are in the form of Chat Completions, which every workload with tools uses.
func callEvents(page int) string {
	arguments, _ := json.Marshal(fmt.Sprintf(`{"page":%d}`, page))
	const delta = `{"role":"assistant","tool_calls":[` +
		`{"index":0,"id":"call_%d","type":"function","function":{"name":"read","arguments":%s}}]}`
	return chatEvents(fmt.Sprintf(delta, page, arguments), "tool_calls")
}

// replyEvents returns the reply lastWord, in the form of the API that has this path.
func replyEvents(path string) string {
	switch {
	case strings.HasSuffix(path, "/responses"):
		return dataEvents(
			`{"type":"response.output_text.delta","output_index":0,"delta":"`+lastWord+`"}`,
			`{"type":"response.completed","response":{"status":"completed"}}`)
	case strings.HasSuffix(path, "/messages"):
		return "event: content_block_start\n" +
			dataEvents(`{"type":"content_block_start","content_block":{"type":"text","text":"`+lastWord+`"}}`) +
			"event: message_stop\n" + dataEvents(`{"type":"message_stop"}`)
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return dataEvents(`{"candidates":[{"content":{"parts":[{"text":"` + lastWord + `"}]},"finishReason":"STOP"}]}`)
	default:
		return chatEvents(`{"role":"assistant","content":"`+lastWord+`"}`, "stop")
	}
}

// withProvider runs use against a provider in another process, and returns what that has seen.
func withProvider(ctx context.Context, b behaviour, use func(url string) error) (traffic, error) {
	c, err := startChild(ctx, order{Role: roleProvider, Behaviour: b})
	if err != nil {
		return traffic{}, err
	}
	defer c.kill()
	started, err := c.next()
	if err == nil {
		err = use(started.URL)
	}
	if err != nil {
		return traffic{}, err
	}
	last, err := c.release()
	return last.Traffic, err
}
