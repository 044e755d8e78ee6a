package gemini

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"iter"
	"strings"

	"google.golang.org/genai"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/internal/provider"
)

// reply accumulates a stream's events.
type reply struct {
	req    agent.Request
	text   strings.Builder
	calls  []agent.ToolCall
	layout layout
	usage  agent.Usage
	// finish is why the model stopped.
	finish genai.FinishReason
	// blocked is why the model never began.
	blocked genai.BlockedReason
	// explanation is what Google says about either.
	explanation string
}

func (m *model) readReply(
	chunks iter.Seq2[chunk, error], exchange *provider.Exchange, req agent.Request,
) (agent.Response, error) {
	r := reply{req: req, layout: layout{Model: m.name}}
	for c, err := range chunks {
		if err == nil {
			err = exchange.Keep(r.add(c))
		}
		if err != nil {
			return agent.Response{}, err
		}
	}
	if err := r.failure(); err != nil {
		return agent.Response{}, provider.Charged(err, r.usage)
	}
	return agent.Response{
		Text:      r.text.String(),
		ToolCalls: r.calls,
		Opaque:    r.layout.encode(),
		Usage:     r.usage,
		Truncated: r.finish != genai.FinishReasonStop,
	}, nil
}

// add takes in an event and returns how many bytes of it were kept.
func (r *reply) add(c chunk) (size int) {
	r.count(c.UsageMetadata)
	if feedback := c.PromptFeedback; feedback != nil && feedback.BlockReason != "" {
		r.blocked = feedback.BlockReason
		r.explanation = feedback.BlockReasonMessage
	}
	// There are several candidates only if a BodyField asks for them.
	if len(c.Candidates) == 0 || c.Candidates[0].Index != 0 {
		return 0
	}
	candidate := c.Candidates[0]
	if reason := candidate.FinishReason; reason != "" && reason != genai.FinishReasonUnspecified {
		r.finish = reason
		r.explanation = candidate.FinishMessage
	}
	if candidate.Content != nil {
		for i, p := range candidate.Content.Parts {
			size += r.addPart(p, c.arguments[i])
		}
	}
	return size
}

func (r *reply) addPart(p *genai.Part, arguments json.RawMessage) (size int) {
	signature := base64.StdEncoding.EncodeToString(p.ThoughtSignature)
	size = len(p.Text) + len(signature)
	switch {
	case p.FunctionCall != nil:
		call := agent.ToolCall{
			ID:        p.FunctionCall.ID,
			Name:      toolName(p.FunctionCall.Name, r.req.Tools),
			Arguments: compact(arguments),
		}
		r.calls = append(r.calls, call)
		r.layout.add(place{Kind: callPlace, Signature: signature})
		size += provider.PartSize + len(call.ID) + len(call.Name) + len(call.Arguments)
	case p.Thought:
		// A summary of thinking is of no use to the model, unless it carries a signature.
		if signature != "" {
			r.layout.add(place{Kind: thoughtPlace, Thought: p.Text, Signature: signature})
		}
	default:
		r.text.WriteString(p.Text)
		r.layout.add(place{Kind: textPlace, Bytes: len(p.Text), Signature: signature})
		if p.Text != "" && r.req.OnText != nil {
			r.req.OnText(p.Text)
		}
	}
	return size
}

func compact(arguments json.RawMessage) string {
	var out bytes.Buffer
	if json.Compact(&out, arguments) != nil || out.String() == "null" {
		return "{}" // the call has no arguments
	}
	return out.String()
}

// count takes an event's running totals. Google counts thoughts apart from the
// reply, and cached tokens as part of the prompt.
func (r *reply) count(u *genai.GenerateContentResponseUsageMetadata) {
	if u == nil {
		return
	}
	input := int64(u.PromptTokenCount) + int64(u.ToolUsePromptTokenCount)
	output := int64(u.CandidatesTokenCount) + int64(u.ThoughtsTokenCount)
	r.usage = agent.Usage{
		InputTokens:     cmp.Or(input, r.usage.InputTokens),
		OutputTokens:    cmp.Or(output, r.usage.OutputTokens),
		CachedTokens:    cmp.Or(int64(u.CachedContentTokenCount), r.usage.CachedTokens),
		ReasoningTokens: cmp.Or(int64(u.ThoughtsTokenCount), r.usage.ReasoningTokens),
	}
}

// failure returns nil for a reply that is whole, or that a limit on its length cut off.
func (r *reply) failure() error {
	if r.blocked != "" {
		return provider.Refusal(r.explain("the prompt was blocked with " + string(r.blocked)))
	}
	stopped := r.explain("the reply stopped with " + string(r.finish))
	switch r.finish {
	case "":
		return provider.ErrIncomplete
	case genai.FinishReasonStop, genai.FinishReasonMaxTokens, genai.FinishReasonContinuation:
		return nil
	case genai.FinishReasonSafety, genai.FinishReasonRecitation, genai.FinishReasonLanguage,
		genai.FinishReasonBlocklist, genai.FinishReasonProhibitedContent, genai.FinishReasonSPII,
		genai.FinishReasonImageSafety, genai.FinishReasonImageProhibitedContent,
		genai.FinishReasonImageRecitation, genai.FinishReasonEscalation,
		genai.FinishReasonModelArmor:
		return provider.Refusal(stopped)
	case genai.FinishReasonMissingThoughtSignature:
		return &agent.ModelError{Err: errors.New(stopped), Refused: true}
	case genai.FinishReasonPupLimitedDisabled:
		return &agent.ModelError{Err: errors.New(stopped + " (Google has limited the account)")}
	default:
		// The model went wrong, as with a malformed call. Another sample may not.
		return &agent.ModelError{Err: errors.New(stopped), Retryable: true}
	}
}

func (r *reply) explain(what string) string {
	if r.explanation == "" {
		return what
	}
	return what + ": " + r.explanation
}
