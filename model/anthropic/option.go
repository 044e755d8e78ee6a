package anthropic

import (
	"net/http"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/legion-go/legion/model/internal/provider"
)

// Option configures a [Model].
type Option func(*settings)

type settings struct {
	provider.Settings
	budget   *int
	adaptive bool
	effort   string
	noCache  bool
	// betas is the value of the user's betaHeader, to which a request may add.
	betas      string
	sdkOptions []option.RequestOption
}

// Provider names the server in the journal, in errors, in telemetry and in
// prices, as in "bedrock". Default "anthropic".
func Provider(name string) Option { return func(s *settings) { s.Provider = name } }

// BaseURL sets the server, without the /v1. ANTHROPIC_API_KEY is never sent to
// it: give [APIKey] if it needs a key.
func BaseURL(url string) Option { return func(s *settings) { s.BaseURL = &url } }

// APIKey sets the key. "none" sends no key, and "" is as if none were given.
func APIKey(key string) Option { return func(s *settings) { s.APIKey = key } }

// HTTPClient sets the client that sends requests. Redirects are never followed.
func HTTPClient(client *http.Client) Option { return func(s *settings) { s.HTTPClient = client } }

// Header sets a header of every request. Its value is kept out of errors.
func Header(name, value string) Option {
	if http.CanonicalHeaderKey(name) == betaHeader {
		return func(s *settings) { s.betas = value }
	}
	return func(s *settings) { s.SetHeader(name, value) }
}

// RequestOptions leaves the address and the credentials to options of Anthropic's
// SDK, such as those of its packages bedrock and vertex. Only a program that
// imports one of those links it. The environment's key and URL are then not read.
func RequestOptions(options ...option.RequestOption) Option {
	return func(s *settings) {
		s.SDKRoutes = true
		s.sdkOptions = append(s.sdkOptions, options...)
	}
}

// MaxTokens bounds a reply, thinking included. Default 64,000 for current Claude
// models, and for a name that is not Claude's 8,192 plus any [ThinkingBudget].
func MaxTokens(n int) Option { return func(s *settings) { s.MaxTokens = &n } }

// Temperature sets the sampling temperature, from 0 to 1, of a model that does
// not think. Claude 4.7 and later take none.
func Temperature(t float64) Option { return func(s *settings) { s.Temperature = &t } }

// ThinkingBudget lets the model think for up to this many tokens, at least 1,024.
// Claude 4.7 and later take no budget: see [Effort].
func ThinkingBudget(tokens int) Option { return func(s *settings) { s.budget = &tokens } }

// AdaptiveThinking lets the model decide when and how much to think.
func AdaptiveThinking() Option { return func(s *settings) { s.adaptive = true } }

// Effort sets how much work the model puts into a reply, such as "low" or "high".
func Effort(level string) Option { return func(s *settings) { s.effort = level } }

// NoPromptCache sends no cache_control breakpoints.
func NoPromptCache() Option { return func(s *settings) { s.noCache = true } }

// StallTimeout gives up on a request, which the runtime then retries, when the
// server has sent nothing for d. Default 5 minutes.
func StallTimeout(d time.Duration) Option { return func(s *settings) { s.StallTimeout = &d } }

// MaxReplyBytes fails a reply that grows past n bytes. Default 16 MiB.
func MaxReplyBytes(n int) Option { return func(s *settings) { s.MaxReplyBytes = &n } }

// BodyField sets a top-level field of every request to the JSON form of value.
// It cannot set model, system, messages, tools or stream.
func BodyField(name string, value any) Option { return func(s *settings) { s.SetField(name, value) } }
