package openai

import (
	"regexp"

	"github.com/legion-go/legion/internal/modeloption"
	"github.com/legion-go/legion/model/internal/provider"
)

// What OpenAI's own models reject, by name. Any other name is given the benefit of the doubt.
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
	return 128, m.Hosted || openAIName.MatchString(m.name)
}

// leastOutputTokens is the smallest limit that the Responses API takes.
const leastOutputTokens = 16

func (m *model) mistakes() []error {
	t := m.Temperature
	askedToReason := m.effort != "" && reasonsIfAsked.MatchString(m.name)
	reasons := m.effort != "none" && (reasonsByDefault.MatchString(m.name) || askedToReason)
	lacksEffort := (m.effort == "minimal" && lacksMinimal.MatchString(m.name)) ||
		(m.effort == "none" && lacksNone.MatchString(m.name))
	errs := []error{
		provider.Check(t == nil || *t >= 0 && *t <= 2, "%s must be from 0 to 2", modeloption.Temperature),
		provider.Check(t == nil || *t == 1 || !reasons,
			"this model reasons, and takes no %s: remove it", modeloption.Temperature),
		provider.Check(!lacksEffort,
			"this model has no %s %q: its lowest that reasons is low", modeloption.ReasoningEffort, m.effort),
		provider.Check(m.effort == "" || !neverReasons.MatchString(m.name),
			"this model takes no %s: remove it", modeloption.ReasoningEffort),
	}
	if m.protocol != responsesAPI {
		return errs
	}
	errs = append(errs, provider.Check(m.MaxTokens == nil || *m.MaxTokens >= leastOutputTokens,
		"%s must be at least %d", modeloption.MaxTokens, leastOutputTokens))
	for _, name := range chatFields {
		errs = append(errs, provider.Check(m.Fields[name] == nil,
			"the Responses API has no %s %q: remove it, or choose Chat Completions with %s",
			modeloption.BodyField, name, modeloption.ChatCompletions))
	}
	return errs
}
