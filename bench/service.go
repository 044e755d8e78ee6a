package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/recovery"
	httpapi "github.com/legion-go/legion/server"
)

const imageBytes = 5_000_000

// serveService is Legion behind its HTTP API, in a process whose memory is that of nothing else.
func serveService(ctx context.Context, o order, p parent) error {
	st, err := legionStore(kindLegion, o.Address)
	if err != nil {
		return err
	}
	viewer := reader(o.Provider, 0)
	viewer.Name = "viewer"
	viewer.Tools = []agent.Tool{agent.Func("read", "Take a picture.", takePicture, agent.ReadOnly())}
	asker := &agent.Agent{Name: "asker"}
	asker.Model = agenttest.Script(agenttest.Call("read", `{"page":1}`), agenttest.Echo())
	asker.Tools = []agent.Tool{reader(o.Provider, 100).Tools[0].With(agent.NeedsApproval())}
	rt, err := legion.Start(ctx, legion.Config{
		Store:    st,
		Agents:   []*agent.Agent{reader(o.Provider, longPageBytes), viewer, asker},
		Limits:   legion.Limits{MemoryBytes: o.MemoryBytes},
		Recovery: &recovery.Config{},
		Logger:   quiet,
	})
	if err != nil {
		return err
	}
	api, apiErr := httpapi.New(rt, httpapi.Options{NoToken: true})
	listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
	if err := errors.Join(apiErr, listenErr); err != nil {
		return err
	}
	go func() { _ = api.Serve(ctx, listener) }() // It ends with the process.
	err = p.tell(news{URL: "http://" + listener.Addr().String()})
	<-p.released
	return err
}

func takePicture(context.Context, pageNumber) (agent.Output, error) {
	data := make([]byte, imageBytes)
	_, _ = rand.Read(data) // It never fails.
	copy(data, "\x89PNG\r\n\x1a\n")
	return agent.Output{Images: []agent.Image{{MediaType: "image/png", Data: data}}}, nil
}

// service is a client of that process.
type service struct {
	url    string
	client *http.Client
	// refusals counts the answers that were 503.
	refusals atomic.Int64
}

// withService runs use on a new service, and returns the most memory in MB that its process has had.
func (b *bench) withService(
	ctx context.Context, does behaviour, memoryBytes int, use func(*service) error,
) (peakMB float64, seen traffic, err error) {
	seen, err = withDatabase(ctx, b.server, contender{Kind: kindLegion}, func(db *database) (traffic, error) {
		return withProvider(ctx, does, func(url string) error {
			o := order{Role: roleService, Address: db.address, Provider: url, MemoryBytes: memoryBytes}
			c, err := startChild(ctx, o)
			if err != nil {
				return err
			}
			defer c.kill()
			started, err := c.next()
			if err != nil {
				return err
			}
			client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}
			defer client.CloseIdleConnections()
			err = use(&service{url: started.URL, client: client})
			kibibytes, _ := strconv.ParseFloat(procField(fmt.Sprint(c.cmd.Process.Pid, "/status"), "VmHWM"), 64)
			peakMB = kibibytes * 1024 / 1e6
			return err
		})
	})
	return peakMB, seen, err
}

// answer has the fields of any answer that the benchmark reads.
type answer struct {
	AgentID string `json:"agent_id"`
	Result  json.RawMessage
	Pending []agent.Pending
}

func messageTo(name, text string) []byte {
	body, _ := json.Marshal(struct {
		Agent   string `json:"agent"`
		Message string `json:"message"`
	}{name, text})
	return body
}

// send makes a request, and makes it again after a 503 that says when to.
func (s *service) send(ctx context.Context, method, path string, body []byte, prefer string) (a answer, err error) {
	for {
		req, err := http.NewRequestWithContext(ctx, method, s.url+path, bytes.NewReader(body))
		if err != nil {
			return a, err
		}
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("Prefer", prefer)
		resp, err := s.client.Do(req)
		if err != nil {
			return a, err
		}
		data, err := io.ReadAll(resp.Body)
		resp.Body.Close()
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
		switch {
		case resp.StatusCode == http.StatusServiceUnavailable && seconds > 0:
			s.refusals.Add(1)
			pace.Sleep(ctx, time.Duration(seconds)*time.Second)
		case resp.StatusCode/100 != 2:
			return a, fmt.Errorf("%s %s: %s: %s", method, path, resp.Status, data)
		case err != nil || len(data) == 0:
			return a, err
		default:
			return a, json.Unmarshal(data, &a)
		}
	}
}

// chatAll sends a message so many times at once, each to a new conversation, and waits for the replies.
func (s *service) chatAll(ctx context.Context, count int, message []byte) error {
	return repeat(ctx, count, times(count), func(ctx context.Context, _ int) error {
		return wantLastWord(s.send(ctx, http.MethodPost, "/chat", message, ""))
	})
}

func wantLastWord(a answer, err error) error {
	if err == nil && string(a.Result) != strconv.Quote(lastWord) {
		err = fmt.Errorf("a turn of %s has the result %.40s", a.AgentID, a.Result)
	}
	return err
}
