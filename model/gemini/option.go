package gemini

import (
	"net/http"
	"strings"
	"time"

	"github.com/legion-go/legion/model/internal/provider"
)

// Option configures a [Model].
type Option func(*settings)

type settings struct {
	provider.Settings
	level      string // in lower case
	budget     *int
	structured bool
}

// Provider names the server in the journal, in errors, in telemetry and in
// prices, as in "gateway". Default "gemini".
func Provider(name string) Option { return func(s *settings) { s.Provider = name } }

// BaseURL sets the server, without the /v1beta. GEMINI_API_KEY is never sent to
// it: give [APIKey] if it needs a key.
func BaseURL(url string) Option { return func(s *settings) { s.BaseURL = &url } }

// APIKey sets the key. "none" sends no key, and "" is as if none were given.
func APIKey(key string) Option { return func(s *settings) { s.APIKey = key } }

// HTTPClient sets the client that sends requests. Redirects are never followed.
func HTTPClient(client *http.Client) Option { return func(s *settings) { s.HTTPClient = client } }

// Header sets a header of every request. Its value is kept out of errors.
func Header(name, value string) Option { return func(s *settings) { s.SetHeader(name, value) } }

// MaxTokens bounds a reply, thinking included. Default: the server's.
func MaxTokens(n int) Option { return func(s *settings) { s.MaxTokens = &n } }

// Temperature sets the sampling temperature, from 0 to 2. Default: the server's.
func Temperature(t float64) Option { return func(s *settings) { s.Temperature = &t } }

// ThinkingLevel sets how hard Gemini 3 or later thinks, such as "low" or "high".
func ThinkingLevel(level string) Option {
	return func(s *settings) { s.level = strings.ToLower(level) }
}

// ThinkingBudget lets Gemini 2.5 think for up to this many tokens. Zero turns
// thinking off where the model allows it, and -1 leaves the amount to the model.
func ThinkingBudget(tokens int) Option { return func(s *settings) { s.budget = &tokens } }

// StructuredOutput sends an agent's output schema as responseJsonSchema, in requests
// that offer no tools. It is off by default, since the API takes only some schemas.
func StructuredOutput() Option { return func(s *settings) { s.structured = true } }

// StallTimeout gives up on a request, which the runtime then retries, when the
// server has sent nothing for d. Default 5 minutes.
func StallTimeout(d time.Duration) Option { return func(s *settings) { s.StallTimeout = &d } }

// MaxReplyBytes fails a reply that grows past n bytes. Default 16 MiB.
func MaxReplyBytes(n int) Option { return func(s *settings) { s.MaxReplyBytes = &n } }

// BodyField sets a top-level field of every request to the JSON form of value. The
// members of a generationConfig join those that other options set.
// It cannot set model, contents, systemInstruction, tools or stream.
func BodyField(name string, value any) Option { return func(s *settings) { s.SetField(name, value) } }
