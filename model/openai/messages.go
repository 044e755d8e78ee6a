package openai

import (
	"encoding/base64"
	"regexp"
	"strings"

	sdk "github.com/openai/openai-go/v3"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/provider"
)

var validCallID = regexp.MustCompile(`^[!-~]{1,40}$`)

func messages(req agent.Request) []sdk.ChatCompletionMessageParamUnion {
	var out []sdk.ChatCompletionMessageParamUnion
	if req.Instructions != "" {
		out = append(out, sdk.SystemMessage(req.Instructions))
	}
	// What the user says between two replies goes as one message, after any tool
	// results, since many chat templates demand that roles alternate.
	var user []agent.Message
	for _, m := range provider.Repair(req.Messages, validCallID) {
		switch m.Role {
		case agent.RoleAssistant:
			out = append(appendUser(out, user), assistantMessage(m))
			user = nil
		case agent.RoleTool:
			out = append(out, sdk.ToolMessage(toolText(m), m.ToolCallID))
			if len(m.Images) > 0 { // a tool message cannot hold images
				user = append(user, agent.Message{Content: "Images from tool call " + m.ToolCallID + ":", Images: m.Images})
			}
		default:
			user = append(user, m)
		}
	}
	return appendUser(out, user)
}

func appendUser(out []sdk.ChatCompletionMessageParamUnion, run []agent.Message) []sdk.ChatCompletionMessageParamUnion {
	var texts []string
	var parts []sdk.ChatCompletionContentPartUnionParam
	for _, m := range run {
		if !provider.IsBlank(m.Content) {
			texts, parts = append(texts, m.Content), append(parts, sdk.TextContentPart(m.Content))
		}
		for _, image := range m.Images {
			parts = append(parts, sdk.ImageContentPart(sdk.ChatCompletionContentPartImageImageURLParam{URL: imageURL(image)}))
		}
	}
	switch len(parts) {
	case 0:
		return out
	case len(texts):
		return append(out, sdk.UserMessage(strings.Join(texts, "\n\n")))
	default:
		return append(out, sdk.UserMessage(parts))
	}
}

func imageURL(image agent.Image) string {
	if image.URL != "" {
		return image.URL
	}
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// toolText marks a failure in words, since the protocol has no field for it.
func toolText(m agent.Message) string {
	switch {
	case m.IsError && !strings.EqualFold(m.Content[:min(len(m.Content), len("error"))], "error"):
		return "Error: " + m.Content
	case provider.IsBlank(m.Content):
		return "(the images follow)"
	default:
		return m.Content
	}
}

func assistantMessage(m agent.Message) sdk.ChatCompletionMessageParamUnion {
	kept := decodeOpaque(m.Opaque)
	var p sdk.ChatCompletionAssistantMessageParam
	// Even beside tool calls, some servers reject a message with no content field.
	p.Content.OfString = sdk.String(m.Content)
	p.SetExtraFields(kept.Message.forSDK())
	for i, call := range m.ToolCalls {
		c := &sdk.ChatCompletionMessageFunctionToolCallParam{
			ID:       call.ID,
			Function: sdk.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: call.Arguments},
		}
		c.SetExtraFields(kept.Calls[i].forSDK())
		p.ToolCalls = append(p.ToolCalls, sdk.ChatCompletionMessageToolCallUnionParam{OfFunction: c})
	}
	return sdk.ChatCompletionMessageParamUnion{OfAssistant: &p}
}
