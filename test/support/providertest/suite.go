package providertest

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion/agent"
)

// Options are an adapter's constructor and the options that all adapters have.
type Options[O any] struct {
	Model         func(string, ...O) agent.Model
	BaseURL       func(string) O
	APIKey        func(string) O
	HTTPClient    func(*http.Client) O
	Header        func(name, value string) O
	MaxTokens     func(int) O
	Temperature   func(float64) O
	StallTimeout  func(time.Duration) O
	MaxReplyBytes func(int) O
	BodyField     func(string, any) O
}

// Suite describes an adapter and its protocol.
type Suite[O any] struct {
	Options[O]
	URLVariable, KeyVariable, KeyHeader string
	// Path is where requests go, below the base URL, and Query what follows the base URL's own.
	Path, Query string
	// Fields are the members, as JSON, of a request to the model "m" with MaxTokens 70 and Temperature 0.
	Fields map[string]string
	// A whole reply is Start, any number of Text events, and End.
	Start, End string
	Text       func(string) string
	// Error wraps an error's JSON as an event.
	Error func(string) string
}

// Run runs the suite.
func (s Suite[O]) Run(t *testing.T) {
	t.Run("statuses", s.statuses)
	t.Run("bad images", s.badImages)
	t.Run("refusals", s.refusals)
	t.Run("RetryAfter", s.retryAfter)
	t.Run("broken streams", s.brokenStreams)
	t.Run("stalls", s.stalls)
	t.Run("cancel", s.cancel)
	t.Run("size limit", s.sizeLimit)
	t.Run("keys", s.keys)
	t.Run("secrets", s.secrets)
	t.Run("request", s.request)
	t.Run("digits", s.digits)
	t.Run("same bytes", s.sameBytes)
	t.Run("large media", s.largeMedia)
	t.Run("encodes once", s.encodesOnce)
	t.Run("connections", s.connections)
	t.Run("rate limits", s.rateLimits)
	t.Run("Validate", s.validate)
}

// Benchmark streams replies of two lengths, whose times per event should be the same.
func (s Suite[O]) Benchmark(b *testing.B) {
	for name, events := range map[string]int{"1k": 1000, "16k": 16000} {
		b.Run(name, func(b *testing.B) {
			model := s.against(b, Stream(s.Start+strings.Repeat(s.Text(strings.Repeat("x", 100)), events)+s.End))
			for b.Loop() {
				Generate(b, model, Hello)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*events), "ns/event")
		})
	}
}

func (s Suite[O]) whole() http.HandlerFunc { return Stream(s.Start + s.Text("Hi.") + s.End) }

func (s Suite[O]) against(t testing.TB, handler http.HandlerFunc, options ...O) agent.Model {
	url, _ := Serve(t, handler)
	return s.Model("m", append(options, s.BaseURL(url))...)
}

func wantContains(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}
