package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/internal/provider"
)

// output accumulates the events of a response.
type output struct {
	onText  func(string)
	items   []*outputItem
	byIndex map[int64]*outputItem
	// speaking is the message whose text was passed on last.
	speaking *outputItem
}

type outputItem struct {
	place
	callID, name string
	// body is a message's text or a call's arguments.
	body strings.Builder
}

func (m *model) readResponse(
	stream *ssestream.Stream[responses.ResponseStreamEventUnion], exchange *provider.Exchange, onText func(string),
) (agent.Response, error) {
	defer stream.Close()
	o := output{onText: onText, byIndex: map[int64]*outputItem{}}
	for stream.Next() {
		event := stream.Current()
		switch event.Type {
		case "response.completed", "response.incomplete", "response.failed":
			return o.finish(event.Response, m.fullName())
		case "error", "":
			return agent.Response{}, provider.EventError([]byte(event.RawJSON()))
		}
		if err := exchange.Keep(o.add(&event)); err != nil {
			return agent.Response{}, err
		}
	}
	return agent.Response{}, cmp.Or(stream.Err(), provider.ErrIncomplete)
}

// add takes in an event and returns how many bytes of it were kept.
func (o *output) add(e *responses.ResponseStreamEventUnion) (size int) {
	switch e.Type {
	case "response.output_item.added":
		o.item(e.OutputIndex).describe(&e.Item)
		return provider.PartSize
	case "response.output_text.delta", "response.refusal.delta":
		// A model's own refusal is its reply.
		item := o.item(e.OutputIndex)
		item.Type = messageItem
		o.addText(item, e.Delta)
		return len(e.Delta) + 1
	case "response.function_call_arguments.delta":
		o.item(e.OutputIndex).body.WriteString(e.Delta)
		return len(e.Delta) + 1
	case "response.output_item.done":
		return provider.PartSize + o.complete(o.item(e.OutputIndex), &e.Item)
	}
	return 0
}

func (o *output) item(index int64) *outputItem {
	if o.byIndex[index] == nil {
		o.byIndex[index] = &outputItem{}
		o.items = append(o.items, o.byIndex[index])
	}
	return o.byIndex[index]
}

func (it *outputItem) describe(from *responses.ResponseOutputItemUnion) {
	it.Type = from.Type
	it.ID = from.ID
	it.Phase = string(from.Phase)
	it.callID = from.CallID
	it.name = from.Name
}

// addText adds text to a message, and streams it.
func (o *output) addText(item *outputItem, text string) {
	item.body.WriteString(text)
	if text == "" || o.onText == nil {
		return
	}
	if o.speaking != nil && o.speaking != item {
		o.onText(paragraphBreak)
	}
	o.speaking = item
	o.onText(text)
}

// complete takes in a finished item, and returns how many bytes that added. A
// server need not have streamed its pieces.
func (o *output) complete(item *outputItem, whole *responses.ResponseOutputItemUnion) (size int) {
	item.describe(whole)
	before := item.body.Len()
	switch whole.Type {
	case messageItem:
		if before == 0 {
			for _, part := range whole.Content {
				o.addText(item, part.Text+part.Refusal)
			}
		}
	case callItem:
		if arguments := whole.AsFunctionCall().Arguments; arguments != "" {
			item.body.Reset()
			item.body.WriteString(arguments)
		}
	case reasoningItem:
		// Reasoning with no content only refers to the server's copy, and the server keeps none.
		if whole.EncryptedContent != "" || len(whole.Content) > 0 {
			item.Reasoning = json.RawMessage(whole.RawJSON())
		}
	}
	return item.body.Len() - before + len(item.Reasoning)
}

func (o *output) finish(last responses.Response, model string) (agent.Response, error) {
	u := last.Usage
	usage := withAllOutput(agent.Usage{
		InputTokens:      u.InputTokens,
		CachedTokens:     u.InputTokensDetails.CachedTokens,
		CacheWriteTokens: u.InputTokensDetails.CacheWriteTokens,
		OutputTokens:     u.OutputTokens,
		ReasoningTokens:  u.OutputTokensDetails.ReasoningTokens,
	}, u.TotalTokens)
	if err := failureOf(last); err != nil {
		return agent.Response{}, provider.Charged(err, usage)
	}
	if len(o.items) == 0 {
		for i := range last.Output {
			o.complete(o.item(int64(i)), &last.Output[i])
		}
	}
	resp := o.response(model)
	resp.Usage = usage
	resp.Truncated = last.Status == responses.ResponseStatusIncomplete || last.IncompleteDetails.Reason != ""
	return resp, nil
}

// response returns the text, the calls and the layout of the items.
func (o *output) response(model string) (resp agent.Response) {
	kept := layout{Model: model}
	var texts []string
	for _, item := range o.items {
		body := item.body.String()
		switch {
		case item.Type == messageItem && body != "":
			item.Bytes = len(body)
			texts = append(texts, body)
		case item.Type == callItem:
			call := agent.ToolCall{ID: item.callID, Name: item.name, Arguments: provider.ArgumentsOrEmpty(body)}
			resp.ToolCalls = append(resp.ToolCalls, call)
		case item.Reasoning == nil:
			continue
		}
		kept.Items = append(kept.Items, item.place)
	}
	resp.Text = strings.Join(texts, paragraphBreak)
	resp.Opaque = kept.encode()
	return resp
}

// failureOf returns nil for a response that is whole, or that a limit cut off.
func failureOf(last responses.Response) error {
	switch {
	case !isEmpty(last.JSON.Error.Raw()):
		return provider.EventError([]byte(last.JSON.Error.Raw()))
	case last.IncompleteDetails.Reason == "content_filter":
		return provider.Refusal("its content filter stopped the reply")
	case last.Status == responses.ResponseStatusFailed, last.Status == responses.ResponseStatusCancelled:
		return fmt.Errorf("%w: its status is %s", provider.ErrIncomplete, last.Status)
	}
	return nil
}
