package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/legion-go/legion/agent"
	doc "github.com/legion-go/legion/config/internal/document"
	"github.com/legion-go/legion/internal/modeloption"
	"github.com/legion-go/legion/model/anthropic"
	"github.com/legion-go/legion/model/gemini"
	"github.com/legion-go/legion/model/openai"
)

// standIn takes the place of a model that is unknown or wrong, and adds no mistake of its own.
type standIn struct{ agent.Model }

func (standIn) Price() (agent.Price, bool) { return agent.Price{}, true }

// optionKeys says what the file calls each option that an adapter's error may name.
var optionKeys = map[modeloption.Name]string{
	modeloption.MaxTokens:        "max_tokens",
	modeloption.Temperature:      "temperature",
	modeloption.BodyField:        "extra_body field",
	modeloption.ThinkingBudget:   "thinking budget",
	modeloption.AdaptiveThinking: "adaptive thinking",
	modeloption.Effort:           "reasoning_effort",
	modeloption.ReasoningEffort:  "reasoning_effort",
	modeloption.ThinkingLevel:    "reasoning_effort",
	modeloption.ChatCompletions:  "api: openai-chat",
}

// checkOptions notes each of the mistakes that an adapter has joined in err, in the file's terms.
func (b *builder) checkOptions(at doc.At, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			b.checkOptions(at, each)
		}
	} else if mistake, ok := errors.AsType[*modeloption.Error](err); ok {
		b.Fail(at, "%s", mistake.WithNames(optionKeys))
	} else {
		b.check(at, err)
	}
}

func (b *builder) model(written doc.Text, k *modelKeys) agent.Model {
	p, name := b.splitModel(written)
	model := b.modelOf(p, name, k, written.At)
	if _, isWrong := model.(standIn); isWrong {
		return model
	}
	// Agents with the same settings share one model, which a live check then asks once.
	settings := written.Get(b.Reader) + k.fingerprint(b.Reader)
	if b.models[settings] == nil {
		b.models[settings] = model
	}
	return b.models[settings]
}

// modelOf returns a provider's model of a name. A mistake in its options is noted at a key.
func (b *builder) modelOf(p provider, name string, k *modelKeys, at doc.At) agent.Model {
	known := b.Watch()
	var model agent.Model
	switch p.api {
	case "openai", "openai-responses", "openai-chat":
		model = b.openaiModel(p, name, k)
	case "anthropic":
		model = b.anthropicModel(p, name, k)
	case "gemini":
		model = b.geminiModel(p, name, k)
	}
	if model == nil || !known() {
		return standIn{}
	}
	if err := model.(interface{ Validate() error }).Validate(); err != nil {
		// The outer error only adds the model's name, which the key already gives.
		b.checkOptions(at, errors.Unwrap(err))
		return standIn{}
	}
	return model
}

// fingerprint returns a text that is the same for two sets of keys only if they configure a model alike.
func (k *modelKeys) fingerprint(r *doc.Reader) string {
	return fmt.Sprintf("%#v", []any{
		k.MaxTokens.Get(r),
		k.Temperature.Given(), k.Temperature.Get(r),
		k.ReasoningEffort.Get(r),
		k.Thinking.Given(), k.Thinking.Get(r),
		k.PromptCache.Given(), k.PromptCache.Get(r),
		k.StructuredOutput.Get(r),
		string(k.ExtraBody.Get(r)),
	})
}

func (b *builder) openaiModel(p provider, name string, k *modelKeys) agent.Model {
	if k.Thinking.Get(b.Reader) != 0 {
		b.Fail(k.Thinking.At, "it is for the anthropic and gemini APIs: use reasoning_effort or extra_body")
	}
	b.refuse("it is for the anthropic API: remove it", k.PromptCache.At)
	options := sharedOptions(b, p, k, adapter[openai.Option]{
		provider:      openai.Provider,
		baseURL:       openai.BaseURL,
		apiKey:        openai.APIKey,
		effort:        openai.ReasoningEffort,
		maxTokens:     openai.MaxTokens,
		maxReplyBytes: openai.MaxReplyBytes,
		temperature:   openai.Temperature,
		stallTimeout:  openai.StallTimeout,
		header:        openai.Header,
		bodyField:     openai.BodyField,
	})
	if k.StructuredOutput.Get(b.Reader) {
		options = append(options, openai.StructuredOutput())
	}
	switch p.api {
	case "openai-responses":
		options = append(options, openai.Responses())
	case "openai-chat":
		options = append(options, openai.ChatCompletions())
	}
	return openai.Model(name, options...)
}

func (b *builder) anthropicModel(p provider, name string, k *modelKeys) agent.Model {
	b.refuse("it is for the openai and gemini APIs: remove it", k.StructuredOutput.At)
	options := sharedOptions(b, p, k, adapter[anthropic.Option]{
		provider:      anthropic.Provider,
		baseURL:       anthropic.BaseURL,
		apiKey:        anthropic.APIKey,
		effort:        anthropic.Effort,
		maxTokens:     anthropic.MaxTokens,
		maxReplyBytes: anthropic.MaxReplyBytes,
		temperature:   anthropic.Temperature,
		stallTimeout:  anthropic.StallTimeout,
		header:        anthropic.Header,
		bodyField:     anthropic.BodyField,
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

func (b *builder) geminiModel(p provider, name string, k *modelKeys) agent.Model {
	b.refuse("it is for the anthropic API: remove it", k.PromptCache.At)
	options := sharedOptions(b, p, k, adapter[gemini.Option]{
		provider:      gemini.Provider,
		baseURL:       gemini.BaseURL,
		apiKey:        gemini.APIKey,
		effort:        gemini.ThinkingLevel,
		maxTokens:     gemini.MaxTokens,
		maxReplyBytes: gemini.MaxReplyBytes,
		temperature:   gemini.Temperature,
		stallTimeout:  gemini.StallTimeout,
		header:        gemini.Header,
		bodyField:     gemini.BodyField,
	})
	// Gemini thinks adaptively unless it is given a budget.
	if budget, given := k.Thinking.Lookup(b.Reader); given && budget != adaptive {
		options = append(options, gemini.ThinkingBudget(budget))
	}
	if k.StructuredOutput.Get(b.Reader) {
		options = append(options, gemini.StructuredOutput())
	}
	return gemini.Model(name, options...)
}

// adapter holds the options that every adapter has.
type adapter[Option any] struct {
	provider, baseURL, apiKey, effort func(string) Option
	maxTokens, maxReplyBytes          func(int) Option
	temperature                       func(float64) Option
	stallTimeout                      func(time.Duration) Option
	header                            func(name, value string) Option
	bodyField                         func(name string, value any) Option
}

func sharedOptions[Option any](b *builder, p provider, k *modelKeys, a adapter[Option]) []Option {
	options := slices.Concat(
		unlessZero(a.provider, p.name),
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
