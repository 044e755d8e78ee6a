package config

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/legion-go/legion/agent"
	doc "github.com/legion-go/legion/config/internal/document"
	"github.com/legion-go/legion/model/anthropic"
	"github.com/legion-go/legion/model/openai"
)

// apis are also the names of the providers that need no entry.
var apis = []string{"openai", "anthropic"}

// standInURL takes the place of an address that is unknown or wrong. Nothing is ever sent to it.
const standInURL = "http://stand-in.invalid"

func standInModel() agent.Model { return openai.Model("stand-in", openai.BaseURL(standInURL)) }

type provider struct {
	api, baseURL, key string
	headers           map[string]string
	stallTimeout      time.Duration
}

// provider returns the provider of a name that is known to exist. One that is
// unknown or wrong in part gets an address that needs no key.
func (b *builder) provider(name string) provider {
	k, r := b.keys.Providers.ByName[name], b.Reader
	if k == nil {
		k = &providerKeys{}
	}
	p := provider{api: k.API.Get(r), stallTimeout: k.StallTimeout.Get(r)}
	switch {
	case strings.Contains(name, ":"):
		b.Fail(k.At, "a provider's name cannot hold a colon, which ends it in a model's name")
	case k.API.Given() || k.Broken:
	case slices.Contains(apis, name):
		p.api = name
	default:
		b.Fail(k.At, `the key "api" is missing: write api: openai or api: anthropic`)
	}
	known := r.Watch()
	p.key, p.headers = k.APIKey.Get(r), b.headers(k.Headers)
	if k.BaseURL.Get(r) != "" {
		p.baseURL = b.url(k.BaseURL)
	}
	if b.rehearsing() || !known() {
		p.baseURL = standInURL
	}
	return p
}

func (b *builder) providerNames() []string {
	extra := slices.DeleteFunc(slices.Clone(apis), func(api string) bool { return b.keys.Providers.ByName[api] != nil })
	return slices.Concat(b.keys.Providers.Names, extra)
}

// optionKeys puts the adapters' messages in the file's terms.
var optionKeys = strings.NewReplacer("Temperature", "temperature", "ThinkingBudget", "thinking", "MaxTokens", "max_tokens", "body field", "extra_body field")

func (b *builder) model(k *modelKeys) agent.Model {
	p, name := b.splitModel(k.Model)
	known := b.Watch()
	var model agent.Model
	switch p.api {
	case "openai":
		model = b.openaiModel(p, name, k)
	case "anthropic":
		model = b.anthropicModel(p, name, k)
	}
	if model == nil || !known() {
		return standInModel()
	}
	if err := model.(interface{ Validate() error }).Validate(); err != nil {
		b.check(k.Model.At, errors.New(optionKeys.Replace(errors.Unwrap(err).Error())))
		return standInModel()
	}
	return model
}

// splitModel returns the zero provider if the model is unknown or wrong.
func (b *builder) splitModel(k doc.Text) (p provider, model string) {
	written, ok := k.Lookup(b.Reader)
	name, model, _ := strings.Cut(strings.TrimSpace(written), ":")
	switch model = strings.TrimSpace(model); {
	case !ok:
	case model == "":
		b.Fail(k.At, "write a provider, a colon and a model, as in openai:gpt-5")
	case b.keys.Providers.ByName[name] != nil || slices.Contains(apis, name):
		p = b.provider(name)
	case !b.keys.Providers.Broken && k.Literal() && strings.HasPrefix(doc.Suggest(name, b.providerNames()), "use one of"):
		b.Fail(k.At, "unknown provider %.64q: %s, or define it under providers", name, doc.Suggest(name, b.providerNames()))
	case !b.keys.Providers.Broken:
		b.Unknown(k, "provider", name, b.providerNames)
	}
	return p, model
}

func (b *builder) openaiModel(p provider, name string, k *modelKeys) agent.Model {
	if k.Thinking.Get(b.Reader) != 0 {
		b.Fail(k.Thinking.At, "it is for the anthropic API: use reasoning_effort or extra_body")
	}
	b.refuse("it is for the anthropic API: remove it", k.PromptCache.At)
	options := sharedOptions(b, p, k, adapter[openai.Option]{
		openai.BaseURL, openai.APIKey, openai.ReasoningEffort, openai.MaxTokens, openai.MaxReplyBytes,
		openai.Temperature, openai.StallTimeout, openai.Header, openai.BodyField,
	})
	if k.StructuredOutput.Get(b.Reader) {
		options = append(options, openai.StructuredOutput())
	}
	return openai.Model(name, options...)
}

func (b *builder) anthropicModel(p provider, name string, k *modelKeys) agent.Model {
	b.refuse("it is for the openai API: remove it", k.StructuredOutput.At)
	options := sharedOptions(b, p, k, adapter[anthropic.Option]{
		anthropic.BaseURL, anthropic.APIKey, anthropic.Effort, anthropic.MaxTokens, anthropic.MaxReplyBytes,
		anthropic.Temperature, anthropic.StallTimeout, anthropic.Header, anthropic.BodyField,
	})
	if budget := k.Thinking.Get(b.Reader); budget == adaptive {
		options = append(options, anthropic.AdaptiveThinking())
	} else if budget > 0 {
		options = append(options, anthropic.ThinkingBudget(budget))
	}
	if cache, given := k.PromptCache.Lookup(b.Reader); given && !cache {
		options = append(options, anthropic.NoPromptCache())
	}
	return anthropic.Model(name, options...)
}

// adapter holds the options that both adapters have.
type adapter[Option any] struct {
	baseURL, apiKey, effort  func(string) Option
	maxTokens, maxReplyBytes func(int) Option
	temperature              func(float64) Option
	stallTimeout             func(time.Duration) Option
	header                   func(name, value string) Option
	bodyField                func(name string, value any) Option
}

func sharedOptions[Option any](b *builder, p provider, k *modelKeys, a adapter[Option]) []Option {
	options := slices.Concat(
		unlessZero(a.baseURL, p.baseURL),
		unlessZero(a.apiKey, p.key),
		unlessZero(a.stallTimeout, p.stallTimeout),
		unlessZero(a.effort, k.ReasoningEffort.Get(b.Reader)),
		unlessZero(a.maxTokens, k.MaxTokens.Get(b.Reader)),
		unlessZero(a.maxReplyBytes, b.maxResult()),
	)
	if t, given := k.Temperature.Lookup(b.Reader); given {
		options = append(options, a.temperature(t))
	}
	for name, value := range p.headers {
		options = append(options, a.header(name, value))
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(k.ExtraBody.Get(b.Reader), &fields) // It is an object, or nothing.
	for name, value := range fields {
		options = append(options, a.bodyField(name, value))
	}
	return options
}

func unlessZero[T comparable, Option any](option func(T) Option, value T) []Option {
	var zero T
	if value == zero {
		return nil
	}
	return []Option{option(value)}
}

// thinkingKind is a budget of tokens, 0 for none, or adaptive.
type thinkingKind struct{}

const adaptive = -1

func (thinkingKind) Parse(text string) (int, error) {
	if budget, err := doc.ParseCount(text); err == nil {
		return budget, nil
	}
	on, err := doc.ParseBool(text)
	switch {
	case on || strings.EqualFold(strings.TrimSpace(text), "adaptive"):
		return adaptive, nil
	case err != nil:
		return 0, errors.New("is neither adaptive nor a number of tokens")
	}
	return 0, nil
}

func (thinkingKind) Schema() *jsonschema.Schema {
	return &jsonschema.Schema{Types: []string{"integer", "boolean", "string"}, Pattern: "^adaptive$"}
}
