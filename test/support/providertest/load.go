package providertest

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/encoded"
)

// longHistory returns a conversation of so many calls, each with a result of 10 kB.
func longHistory(calls int) agent.Request {
	req := agent.Request{Messages: slices.Clone(Hello.Messages)}
	for i := range calls {
		call := agent.ToolCall{ID: fmt.Sprint("call_", i), Name: "read", Arguments: fmt.Sprintf(`{"page":%d}`, i)}
		result := strings.Repeat(fmt.Sprintf("line %04d\n", i), 1000)
		req.Messages = append(req.Messages,
			agent.Message{Role: agent.RoleAssistant, Content: "Next.", ToolCalls: []agent.ToolCall{call}},
			agent.Message{Role: agent.RoleTool, ToolCallID: call.ID, Content: result})
	}
	return req
}

// sameBytes checks what a provider's prompt cache depends on.
func (s Suite[O]) sameBytes(t *testing.T) {
	url, received := Serve(t, s.whole())
	send := func(cache *encoded.Cache, req agent.Request) []byte {
		if _, err := s.Model("m", s.BaseURL(url)).Generate(encoded.WithCache(t.Context(), cache), req); err != nil {
			t.Fatal(err)
		}
		return (<-received).Body
	}
	requests := []agent.Request{longHistory(3), longHistory(4), Awkward(`{}`), WithFiles()}
	warm := encoded.NewCache(1 << 20)
	for _, req := range slices.Concat(requests, requests) {
		afterRestart := send(encoded.NewCache(0), req)
		if got := send(warm, req); !bytes.Equal(got, afterRestart) {
			t.Fatalf("a process that has sent the messages before sends\n%.2000s\nbut a new one sends\n%.2000s",
				got, afterRestart)
		}
	}
}

// largeMedia sends two conversations that differ only in the bytes of their image and their PDF.
func (s Suite[O]) largeMedia(t *testing.T) {
	url, received := Serve(t, s.whole())
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{100_000, 100_001} {
		noise := make([]byte, size)
		_, _ = random.Read(noise)
		image := agent.Image{MediaType: "image/png", Data: slices.Concat(PNG, noise)}
		pdf := agent.File{Name: "a.pdf", MediaType: "application/pdf", Data: slices.Concat([]byte("%PDF"), noise)}
		message := agent.Message{Role: agent.RoleUser, Images: []agent.Image{image}, Files: []agent.File{pdf}}
		Generate(t, s.Model("m", s.BaseURL(url)), agent.Request{Messages: []agent.Message{message}})
		r := <-received
		for _, data := range [][]byte{image.Data, pdf.Data} {
			if count := bytes.Count(r.Body, []byte(base64.StdEncoding.EncodeToString(data)+`"`)); count != 1 {
				t.Errorf("the request has the %d bytes that begin %q %d times", len(data), data[:4], count)
			}
		}
		if r.ContentLength != int64(len(r.Body)) {
			t.Errorf("Content-Length is %d, for a body of %d bytes", r.ContentLength, len(r.Body))
		}
	}
}

func (s Suite[O]) encodesOnce(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		s.whole()(w, r)
	}))
	defer server.Close()
	model := s.Model("m", s.BaseURL(server.URL))
	const calls, historyBytes = 300, 3_000_000
	req := longHistory(calls)
	Generate(t, model, req)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	Generate(t, model, req)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > historyBytes {
		t.Errorf("sending %d bytes of history again allocated %d bytes", historyBytes, allocated)
	}
}

// connections has the server end each body only after its last event has been flushed, as real ones do.
func (s Suite[O]) connections(t *testing.T) {
	const atOnce, rounds = 12, 4
	var opened atomic.Int64
	var arrived sync.WaitGroup
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		arrived.Done()
		arrived.Wait()
		s.whole()(w, r)
		_, _ = io.WriteString(w, strings.Repeat("\n", 20_000))
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	for range rounds {
		arrived.Add(atOnce)
		var requests sync.WaitGroup
		for range atOnce {
			requests.Go(func() {
				if _, err := s.Model("m", s.BaseURL(server.URL)).Generate(t.Context(), Hello); err != nil {
					t.Error(err)
				}
			})
		}
		requests.Wait()
	}
	// A busy machine may be too slow to finish some bodies in time. Without reuse there are over three times atOnce.
	if opened.Load() > 2*atOnce {
		t.Errorf("%d rounds of %d requests opened %d connections", rounds, atOnce, opened.Load())
	}
}

// rateLimits checks what the runtime needs in order to share one limit among a provider's requests.
func (s Suite[O]) rateLimits(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		err := Failure(t, s.against(t, respond(status, "")))
		if err.RateLimited != (status == http.StatusTooManyRequests) {
			t.Errorf("%d gives %+v", status, *err)
		}
	}
	keyOf := func(model, url, apiKey string, more ...O) string {
		options := append(more, s.BaseURL(url), s.APIKey(apiKey))
		return s.Model(model, options...).(interface{ RateLimitKey() string }).RateLimitKey()
	}
	const url, apiKey = "http://127.0.0.1:1", "the-secret"
	key := keyOf("m", url, apiKey)
	if key != keyOf("m", url, apiKey, s.MaxTokens(5)) || strings.Contains(key, apiKey) {
		t.Errorf("the key is %q", key)
	}
	if slices.Contains([]string{keyOf("n", url, apiKey), keyOf("m", url+"0", apiKey), keyOf("m", url, "other")}, key) {
		t.Error("another model, server or account has the same key")
	}
}
