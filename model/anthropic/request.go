package anthropic

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/internal/provider"
)

var callIDs = provider.IDRule{Longest: 64, Punctuation: "_-"}

const (
	betaHeader  = "Anthropic-Beta"
	bindingBeta = "thinking-binding-controls-2026-08-01"
	// thinkingThatDropsStaleBlocks tells the API to drop a thinking block whose context has changed,
	// as it has after a summary or a deploy. Without it the API refuses the whole request.
	thinkingThatDropsStaleBlocks = `{"type":"adaptive","block_binding":{"prefix_mismatch_behavior":"drop_block"}}`
)

// params returns a request whose messages have these pieces, and the value of its betaHeader.
func (m *model) params(req agent.Request, pieces []wireMessage) (p sdk.MessageNewParams, betas string) {
	p = sdk.MessageNewParams{
		Model:        m.name,
		MaxTokens:    int64(m.maxTokens()),
		Tools:        tools(req.Tools),
		OutputConfig: sdk.OutputConfigParam{Effort: sdk.OutputConfigEffort(m.effort)},
	}
	if !provider.IsBlank(req.Instructions) {
		p.System = []sdk.TextBlockParam{{Text: req.Instructions}}
	}
	if len(p.Tools) == 0 {
		// Some hosts reject a history of calls in a request that defines no tools.
		p.Tools = tools(calledTools(pieces))
		if len(p.Tools) > 0 {
			p.ToolChoice.OfNone = &sdk.ToolChoiceNoneParam{}
		}
	}
	if !m.noCache {
		addBreakpoint(&p)
	}

	// The SDK has no field for temperature, and would print warnings about thinking.
	fields := map[string]any{"messages": provider.Conversation}
	if m.Temperature != nil {
		fields["temperature"] = *m.Temperature
	}
	betas = m.betas
	switch {
	case m.needsBindingControl(pieces):
		fields["thinking"] = json.RawMessage(thinkingThatDropsStaleBlocks)
		betas = strings.TrimPrefix(betas+","+bindingBeta, ",")
	case m.adaptive:
		fields["thinking"] = sdk.ThinkingConfigAdaptiveParam{}
	case m.budget != nil && canThink(merge(pieces)):
		fields["thinking"] = sdk.ThinkingConfigEnabledParam{BudgetTokens: int64(*m.budget)}
	}
	maps.Copy(fields, m.Fields)
	p.SetExtraFields(fields)
	return p, betas
}

// needsBindingControl is true only where the control is known to be taken. Elsewhere
// a stale block is refused, and the runtime's repair leaves the reasoning out.
func (m *model) needsBindingControl(conversation []wireMessage) bool {
	takesControl := m.FirstParty && m.release.version >= bindsThinking
	setByUser := m.Fields["thinking"] != nil
	hasThinking := slices.ContainsFunc(conversation, func(w wireMessage) bool { return w.hasThinking })
	return takesControl && !setByUser && hasThinking
}

// canThink reports whether a request may have a thinking budget. It may not in the middle of a series
// of calls that began without thinking, as it does under another model or before a deploy.
func canThink(conversation []wireMessage) bool {
	beganWithThinking := true
	for _, message := range slices.Backward(conversation) {
		if message.byModel {
			beganWithThinking = message.opensWithThinking
		} else if !message.opensWithResult {
			break
		}
	}
	return beganWithThinking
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

func calledTools(pieces []wireMessage) (specs []agent.ToolSpec) {
	seen := map[string]bool{}
	for _, piece := range pieces {
		for _, name := range piece.tools {
			if !seen[name] {
				seen[name] = true
				specs = append(specs, agent.ToolSpec{Name: name})
			}
		}
	}
	return specs
}

// addBreakpoint marks for the prompt cache the end of what all conversations of a definition share.
func addBreakpoint(p *sdk.MessageNewParams) {
	mark := sdk.NewCacheControlEphemeralParam()
	if len(p.System) > 0 {
		p.System[0].CacheControl = mark
	} else if len(p.Tools) > 0 {
		p.Tools[len(p.Tools)-1].OfTool.CacheControl = mark
	}
}
