package telemetry

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/internal/text"
)

// message is a message in the form that OpenTelemetry's conventions give it.
type message struct {
	Role         agent.Role `json:"role"`
	Parts        []part     `json:"parts"`
	FinishReason string     `json:"finish_reason,omitempty"`
}

type part struct {
	Type      string `json:"type"`
	Content   string `json:"content,omitempty"`
	ID        string `json:"id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Response  string `json:"response,omitempty"`
}

func messageOf(m agent.Message) message {
	out := message{Role: m.Role, Parts: []part{}}
	if m.Role == agent.RoleTool {
		out.Parts = append(out.Parts, part{Type: "tool_call_response", ID: m.ToolCallID, Response: clip(m.Content)})
	} else if m.Content != "" {
		out.Parts = append(out.Parts, part{Type: "text", Content: clip(m.Content)})
	}
	for _, c := range m.ToolCalls {
		out.Parts = append(out.Parts, part{Type: "tool_call", ID: c.ID, Name: c.Name, Arguments: clip(c.Arguments)})
	}
	return out
}

// startChat starts the span of a model call.
func (t *Telemetry) startChat(ctx context.Context, e *step.Generate) (context.Context, trace.Span) {
	attributes := []attribute.KeyValue{operationName.String("chat"), conversationID.String(e.AgentID)}
	if e.Model.ID != "" {
		attributes = append(attributes, providerName.String(e.Model.Provider), requestModel.String(e.Model.ID))
	}
	name := strings.TrimSpace("chat " + e.Model.ID)
	ctx, span := t.tracer.Start(ctx, name,
		trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attributes...))
	if t.content && span.IsRecording() {
		describeRequest(span, e.Request)
	}
	return ctx, span
}

func describeRequest(span trace.Span, request agent.Request) {
	var messages []message
	for _, m := range request.Messages {
		messages = append(messages, messageOf(m))
	}
	instructions := []part{{Type: "text", Content: clip(request.Instructions)}}
	span.SetAttributes(
		attribute.String("gen_ai.input.messages", string(text.Marshal(messages))),
		attribute.String("gen_ai.system_instructions", string(text.Marshal(instructions))),
	)
}

func (t *Telemetry) describeReply(span trace.Span, resp agent.Response) {
	reason := "stop"
	if resp.Truncated {
		reason = "length"
	} else if len(resp.ToolCalls) > 0 {
		reason = "tool_call"
	}
	span.SetAttributes(inputTokens.Int64(resp.Usage.InputTokens), outputTokens.Int64(resp.Usage.OutputTokens),
		attribute.StringSlice("gen_ai.response.finish_reasons", []string{reason}))
	if t.content {
		reply := messageOf(agent.Message{Role: agent.RoleAssistant, Content: resp.Text, ToolCalls: resp.ToolCalls})
		reply.FinishReason = reason
		span.SetAttributes(attribute.String("gen_ai.output.messages", string(text.Marshal([]message{reply}))))
	}
}
