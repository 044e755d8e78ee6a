package openai

import (
	"net/http"
	"time"

	"github.com/legion-go/legion/model/internal/provider"
)

// Option configures a [Model].
type Option func(*settings)

type settings struct {
	provider.Settings
	protocol   protocol
	effort     string
	structured bool
}

// protocol is one of OpenAI's two APIs.
type protocol int

const (
	byHost protocol = iota
	responsesAPI
	chatAPI
)

// Responses uses the Responses API, which is the default on OpenAI's own host.
func Responses() Option { return func(s *settings) { s.protocol = responsesAPI } }

// ChatCompletions uses the Chat Completions API, which is the default on any other host.
func ChatCompletions() Option { return func(s *settings) { s.protocol = chatAPI } }

// Provider names the server in the journal, in errors, in telemetry and in
// prices, as in "azure" or "local". Default "openai".
func Provider(name string) Option { return func(s *settings) { s.Provider = name } }

// BaseURL sets the server, as in "http://127.0.0.1:11434/v1". OPENAI_API_KEY is
// never sent to it: give [APIKey] if it needs a key.
func BaseURL(url string) Option { return func(s *settings) { s.BaseURL = &url } }

// APIKey sets the key. "none" sends no key, and "" is as if none were given.
func APIKey(key string) Option { return func(s *settings) { s.APIKey = key } }

// HTTPClient sets the client that sends requests. Redirects are never followed.
func HTTPClient(client *http.Client) Option { return func(s *settings) { s.HTTPClient = client } }

// Header sets a header of every request. Its value is kept out of errors.
func Header(name, value string) Option { return func(s *settings) { s.SetHeader(name, value) } }

// MaxTokens bounds a reply, reasoning included. Default: the server's.
func MaxTokens(n int) Option { return func(s *settings) { s.MaxTokens = &n } }

// Temperature sets the sampling temperature, from 0 to 2. Default: the server's.
func Temperature(t float64) Option { return func(s *settings) { s.Temperature = &t } }

// ReasoningEffort sets how hard a reasoning model thinks, such as "low" or "high".
func ReasoningEffort(level string) Option { return func(s *settings) { s.effort = level } }

// StructuredOutput sends an agent's output schema as the reply's format, in requests
// that offer no tools. It is off by default, since some servers reject the field.
func StructuredOutput() Option { return func(s *settings) { s.structured = true } }

// StallTimeout gives up on a request, which the runtime then retries, when the
// server has sent nothing for d. Default 5 minutes.
func StallTimeout(d time.Duration) Option { return func(s *settings) { s.StallTimeout = &d } }

// MaxReplyBytes fails a reply that grows past n bytes. Default 16 MiB.
func MaxReplyBytes(n int) Option { return func(s *settings) { s.MaxReplyBytes = &n } }

// BodyField sets a top-level field of every request to the JSON form of value.
// It cannot set model, messages, input, instructions, tools, stream or n.
func BodyField(name string, value any) Option { return func(s *settings) { s.SetField(name, value) } }
