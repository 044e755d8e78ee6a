package telemetry

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/internal/text"
)

// The attributes of OpenTelemetry's conventions for generative AI.
const (
	operationName  = attribute.Key("gen_ai.operation.name")
	agentName      = attribute.Key("gen_ai.agent.name")
	workflowName   = attribute.Key("gen_ai.workflow.name")
	conversationID = attribute.Key("gen_ai.conversation.id")
	providerName   = attribute.Key("gen_ai.provider.name")
	requestModel   = attribute.Key("gen_ai.request.model")
	inputTokens    = attribute.Key("gen_ai.usage.input_tokens")
	outputTokens   = attribute.Key("gen_ai.usage.output_tokens")
	toolName       = attribute.Key("gen_ai.tool.name")
	toolCallID     = attribute.Key("gen_ai.tool.call.id")
	toolArguments  = attribute.Key("gen_ai.tool.call.arguments")
	toolResult     = attribute.Key("gen_ai.tool.call.result")
	errorType      = attribute.Key("error.type")
)

const idempotencyKey = attribute.Key("legion.idempotency_key")

const traceparent = "traceparent"

// Accept records the span of a message's arrival. It returns the W3C traceparent
// to store with the message, which is empty when nothing is traced. That span
// ends at once, so it is exported even if the turn's process is killed, and
// every process that works on the turn hangs its spans from it.
func (t *Telemetry) Accept(ctx context.Context, name, id string) string {
	name, _ = journal.SplitName(name)
	ctx, span := t.tracer.Start(ctx, "send "+name, trace.WithSpanKind(trace.SpanKindProducer))
	defer span.End()
	if !span.SpanContext().IsValid() {
		return ""
	}
	span.SetAttributes(agentName.String(name), conversationID.String(id))
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier[traceparent]
}

// Spans holds the open spans of a run's turns and snippets, for as long as this process owns the run.
type Spans struct {
	open map[step.Key]trace.Span
}

// Enter starts the spans of a place that are not yet open, and returns the innermost.
// It returns nil if the place is not traced.
func (t *Telemetry) Enter(s *Spans, place step.Place) trace.Span {
	if place.Trace == "" {
		return nil
	}
	if s.open == nil {
		s.open = map[step.Key]trace.Span{}
	}
	carrier := propagation.MapCarrier{traceparent: place.Trace}
	ctx := propagation.TraceContext{}.Extract(context.Background(), carrier)
	for _, scope := range place.Scopes {
		if s.open[scope.Key] == nil {
			s.open[scope.Key] = t.startScope(ctx, scope)
		}
		ctx = trace.ContextWithSpan(ctx, s.open[scope.Key])
	}
	return trace.SpanFromContext(ctx)
}

// startScope starts the span of a snippet or of a turn.
func (t *Telemetry) startScope(ctx context.Context, scope step.Scope) trace.Span {
	if isSnippet := scope.Call != ""; isSnippet {
		_, span := t.startTool(ctx, scope.Name, scope.Call, scope.AgentID, scope.Arguments)
		return span
	}
	operation, nameKey := "invoke_agent", agentName
	name, isWorkflow := journal.SplitName(scope.Name)
	if isWorkflow {
		operation, nameKey = "invoke_workflow", workflowName
	}
	_, span := t.tracer.Start(ctx, operation+" "+name, trace.WithAttributes(
		operationName.String(operation),
		nameKey.String(name),
		conversationID.String(scope.AgentID),
		attribute.Int64("legion.turn", scope.Turn),
	))
	return span
}

func (t *Telemetry) startTool(
	ctx context.Context, name, call, agentID string, arguments []byte,
) (context.Context, trace.Span) {
	ctx, span := t.tracer.Start(ctx, "execute_tool "+name, trace.WithAttributes(
		operationName.String("execute_tool"),
		toolName.String(name),
		toolCallID.String(clip(call)),
		conversationID.String(agentID),
	))
	if t.content {
		span.SetAttributes(toolArguments.String(clip(string(arguments))))
	}
	return ctx, span
}

// startReconcile starts the span of a question to a tool's reconciler.
func (t *Telemetry) startReconcile(ctx context.Context, e *step.AskReconciler) (context.Context, trace.Span) {
	return t.tracer.Start(ctx, "reconcile "+e.Tool.Name, trace.WithAttributes(
		toolName.String(e.Tool.Name),
		toolCallID.String(clip(e.Key.Call)),
		conversationID.String(e.Call.AgentID),
		idempotencyKey.String(e.Call.Key),
	))
}

// Leave ends the spans of the scopes that a commit closed.
func (t *Telemetry) Leave(s *Spans, closed []step.Closed) {
	for _, c := range closed {
		if span := s.open[c.Key]; span != nil {
			delete(s.open, c.Key)
			t.end(span, c.Failure, c.Reason)
		}
	}
}

// LeaveAll ends the open spans of a run that is let go or lost.
func (s *Spans) LeaveAll() {
	for _, span := range s.open {
		span.SetAttributes(attribute.Bool("legion.unfinished", true))
		span.End()
	}
	s.open = nil
}

// end ends a span. Unless failure is empty, the span is marked as an error of that kind. The reason is recorded only
// if content is, since it may quote some.
func (t *Telemetry) end(span trace.Span, failure, reason string) {
	if failure != "" {
		if !t.content {
			reason = ""
		}
		span.SetAttributes(errorType.String(failure))
		span.SetStatus(codes.Error, clip(reason))
	}
	span.End()
}

// Effect starts the span of a call to a model, a tool or a reconciler under parent, which may be nil.
// It returns the context for the call, and the function that ends the span, which is nil if there is no span.
func (t *Telemetry) Effect(
	ctx context.Context, parent trace.Span, effect step.Effect,
) (context.Context, func(step.Result)) {
	if parent == nil {
		return ctx, nil
	}
	ctx = trace.ContextWithSpan(ctx, parent)
	var span trace.Span
	switch e := effect.(type) {
	case *step.Generate:
		ctx, span = t.startChat(ctx, e)
	case *step.RunTool:
		ctx, span = t.startTool(ctx, e.Tool.Name, e.Key.Call, e.Call.AgentID, e.Arguments)
		span.SetAttributes(idempotencyKey.String(e.Call.Key))
	case *step.AskReconciler:
		ctx, span = t.startReconcile(ctx, e)
	default:
		return ctx, nil
	}
	return ctx, func(r step.Result) {
		if r.Err != nil {
			t.end(span, failureOf(r), r.Err.Error())
			return
		}
		switch effect.(type) {
		case *step.Generate:
			t.describeReply(span, r.Response)
		case *step.AskReconciler:
			span.SetAttributes(attribute.String("legion.verdict", clip(string(r.Verdict.Status))))
		case *step.RunTool:
			if t.content {
				span.SetAttributes(toolResult.String(clip(string(r.Output.Value))))
			}
		}
		span.End()
	}
}

func failureOf(r step.Result) string {
	switch {
	case r.Interrupted:
		return "interrupted"
	case errors.Is(r.Err, context.DeadlineExceeded):
		return "timeout"
	case errors.Is(r.Err, agent.ErrNotDone):
		return "not_done"
	default:
		return step.OtherFailure
	}
}

// attributeBytes is the size of an attribute that collectors accept.
const attributeBytes = 32 << 10

// clip makes a text fit to be an attribute.
func clip(s string) string { return text.Clip(text.Valid(s), attributeBytes) }
