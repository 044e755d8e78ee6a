package openai

import (
	"regexp"
	"slices"

	"github.com/legion-go/legion/internal/modeloption"
	"github.com/legion-go/legion/model/internal/provider"
)

// These match the names of OpenAI's own models, by the options that they reject. Nothing is refused for another name.
var (
	// reasonsByDefault models take no temperature unless their effort is "none".
	reasonsByDefault = regexp.MustCompile(`^(o\d|gpt-5($|-(mini|nano|pro|codex|2))|gpt-5\.[5-9]|gpt-[6-9])`)
	reasonsIfAsked   = regexp.MustCompile(`^gpt-5\.[1-4]`)
	lacksMinimal     = regexp.MustCompile(`^gpt-(5\.\d|[6-9])`)
	lacksNone        = regexp.MustCompile(`^gpt-(6(\.[12])?-astra|6\.[12]-sol)`)
	neverReasons     = regexp.MustCompile(`^gpt-[34]`)
)

// chatFields are the body fields that only Chat Completions has.
var chatFields = []string{
	"logit_bias", "logprobs", "max_completion_tokens", "max_tokens",
	"reasoning_effort", "response_format", "seed", "stop", "verbosity",
}

// MaxTools returns the limit of OpenAI's own models. Compatible servers may have none.
func (m *model) MaxTools() (most int, known bool) {
	const mostTools = 128
	return mostTools, m.Hosted || openAIName.MatchString(m.name)
}

// leastOutputTokens is the smallest limit that the Responses API takes.
const leastOutputTokens = 16

// mistakes returns what the model would reject in its options. Some elements may be nil.
func (m *model) mistakes() []error {
	return slices.Concat(m.temperatureMistakes(), m.effortMistakes(), m.responsesMistakes())
}

// reasons reports whether the model is known to reason at the effort that it was given.
func (m *model) reasons() bool {
	switch m.effort {
	case "none":
		return false
	case "":
		return reasonsByDefault.MatchString(m.name)
	}
	return reasonsByDefault.MatchString(m.name) || reasonsIfAsked.MatchString(m.name)
}

func (m *model) temperatureMistakes() []error {
	if m.Temperature == nil {
		return nil
	}
	temperature := *m.Temperature
	return []error{
		provider.Check(temperature >= 0 && temperature <= 2, "%s must be from 0 to 2", modeloption.Temperature),
		provider.Check(temperature == 1 || !m.reasons(),
			"this model reasons, and takes no %s: remove it", modeloption.Temperature),
	}
}

func (m *model) effortMistakes() []error {
	refusesMinimal := m.effort == "minimal" && lacksMinimal.MatchString(m.name)
	refusesNone := m.effort == "none" && lacksNone.MatchString(m.name)
	refusesAny := m.effort != "" && neverReasons.MatchString(m.name)
	return []error{
		provider.Check(!refusesMinimal && !refusesNone,
			"this model has no %s %q: its lowest that reasons is low", modeloption.ReasoningEffort, m.effort),
		provider.Check(!refusesAny, "this model takes no %s: remove it", modeloption.ReasoningEffort),
	}
}

// responsesMistakes returns what only the Responses API rejects.
func (m *model) responsesMistakes() (errs []error) {
	if m.protocol != responsesAPI {
		return nil
	}
	if m.MaxTokens != nil && *m.MaxTokens < leastOutputTokens {
		errs = append(errs, modeloption.Errorf("%s must be at least %d", modeloption.MaxTokens, leastOutputTokens))
	}
	for _, name := range chatFields {
		if m.Fields[name] != nil {
			errs = append(errs, modeloption.Errorf(
				"the Responses API has no %s %q: remove it, or choose Chat Completions with %s",
				modeloption.BodyField, name, modeloption.ChatCompletions))
		}
	}
	return errs
}
