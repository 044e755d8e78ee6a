package anthropic

import (
	"maps"
	"regexp"
	"slices"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/provider"
)

var validCallID = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

func (m *model) params(req agent.Request) sdk.MessageNewParams {
	history := provider.Repair(req.Messages, validCallID)
	p := sdk.MessageNewParams{
		Model:        m.name,
		MaxTokens:    int64(m.maxTokens()),
		Messages:     messages(history),
		Tools:        tools(req.Tools),
		OutputConfig: sdk.OutputConfigParam{Effort: sdk.OutputConfigEffort(m.effort)},
	}
	if !provider.IsBlank(req.Instructions) {
		p.System = []sdk.TextBlockParam{{Text: req.Instructions}}
	}
	if len(p.Tools) == 0 {
		// Some hosts reject a history of calls in a request that defines no tools.
		if p.Tools = tools(calledTools(history)); len(p.Tools) > 0 {
			p.ToolChoice.OfNone = &sdk.ToolChoiceNoneParam{}
		}
	}
	if !m.noCache {
		addBreakpoints(&p)
	}
	p.SetExtraFields(m.extraFields(p.Messages))
	return p
}

func (s *settings) maxTokens() int {
	const forAnswer = 8192
	switch {
	case s.MaxTokens != nil:
		return *s.MaxTokens
	case s.budget != nil:
		return forAnswer + *s.budget
	default:
		return forAnswer
	}
}

// extraFields holds temperature, for which the SDK has no field, and thinking,
// about which it would print warnings to standard error.
func (m *model) extraFields(messages []sdk.MessageParam) map[string]any {
	fields := map[string]any{}
	if m.Temperature != nil {
		fields["temperature"] = *m.Temperature
	}
	if m.adaptive {
		fields["thinking"] = sdk.ThinkingConfigAdaptiveParam{}
	}
	if m.budget != nil && canThink(messages) {
		fields["thinking"] = sdk.ThinkingConfigEnabledParam{BudgetTokens: int64(*m.budget)}
	}
	maps.Copy(fields, m.client.Fields)
	return fields
}

// canThink is false inside a run of tool calls that began without thinking,
// under another model or before a deploy. A budget cannot be turned on there.
func canThink(messages []sdk.MessageParam) bool {
	began := true
	for _, m := range slices.Backward(messages) {
		first := (*blocksOf(m))[0]
		if m.OfAssistant != nil {
			began = first.OfThinking != nil || first.OfRedactedThinking != nil
		} else if first.OfToolResult == nil {
			break
		}
	}
	return began
}

func tools(specs []agent.ToolSpec) (out []sdk.ToolUnionParam) {
	for _, spec := range specs {
		description, schema := provider.Declare(spec)
		tool := &sdk.ToolParam{Name: spec.Name, InputSchema: param.Override[sdk.ToolInputSchemaParam](schema)}
		if description != "" {
			tool.Description = sdk.String(description)
		}
		out = append(out, sdk.ToolUnionParam{OfTool: tool})
	}
	return out
}

func calledTools(history []agent.Message) (specs []agent.ToolSpec) {
	seen := map[string]bool{}
	for _, m := range history {
		for _, call := range m.ToolCalls {
			if !seen[call.Name] {
				seen[call.Name], specs = true, append(specs, agent.ToolSpec{Name: call.Name})
			}
		}
	}
	return specs
}

// addBreakpoints marks what all of an agent's conversations share, the end of
// this request, and the end of the one before: the cache is searched only some
// twenty blocks back from a mark, and parallel calls can add more than that.
func addBreakpoints(p *sdk.MessageNewParams) {
	mark := sdk.NewCacheControlEphemeralParam()
	if len(p.System) > 0 {
		p.System[0].CacheControl = mark
	} else if len(p.Tools) > 0 {
		p.Tools[len(p.Tools)-1].OfTool.CacheControl = mark
	}
	// Roles alternate and the last message is the user's.
	for _, i := range []int{len(p.Messages) - 1, len(p.Messages) - 3} {
		if i >= 0 {
			blocks := p.Messages[i].OfUser.Content
			*blocks[len(blocks)-1].GetCacheControl() = mark
		}
	}
}
