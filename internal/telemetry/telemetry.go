// Package telemetry turns what a runtime does into OpenTelemetry spans and
// metrics, and keeps a short record of recent activity.
package telemetry

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

const scope = "github.com/legion-go/legion"

// Telemetry holds the tracer and the instruments of one runtime.
type Telemetry struct {
	tracer trace.Tracer
	// content reports that spans are to hold messages, arguments and results.
	content bool

	meter         metric.Meter
	steps         metric.Int64Counter
	turns         metric.Int64Counter
	tokens        metric.Int64Counter
	recoveries    metric.Int64Counter
	deliveries    metric.Int64Counter
	faults        metric.Int64Counter
	commitSeconds metric.Float64Histogram
	commitSize    metric.Int64Histogram
	models        modelMeters

	recent activity
}

// New makes the instruments. With content, spans also hold messages, arguments and results.
func New(tracers trace.TracerProvider, meters metric.MeterProvider, content bool) (*Telemetry, error) {
	t := &Telemetry{tracer: tracers.Tracer(scope), meter: meters.Meter(scope), content: content}
	t.recent.since = time.Now()
	var errs []error
	counter := func(name, description string) metric.Int64Counter {
		c, err := t.meter.Int64Counter(name, metric.WithDescription(description))
		errs = append(errs, err)
		return c
	}
	t.steps = counter("legion.steps", "Model and tool calls whose results were committed.")
	t.turns = counter("legion.turns", "Turns of roots that ended or failed.")
	t.tokens = counter("legion.tokens", "Tokens of committed model calls, by the root's agent.")
	t.recoveries = counter("legion.recovery.outcomes", "Interrupted runs that a sweep took up or had to leave.")
	t.deliveries = counter("legion.deliveries",
		"Attempts to send or reconcile a delivery, by the status that they left it in.")
	t.faults = counter("legion.faults", "Faults that the runtime met in the background, by kind.")

	var err error
	t.commitSeconds, err = t.meter.Float64Histogram("legion.commit.duration",
		metric.WithUnit("s"),
		metric.WithDescription("The time that one group commit took."),
		metric.WithExplicitBucketBoundaries(.00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 5))
	errs = append(errs, err)
	t.commitSize, err = t.meter.Int64Histogram("legion.commit.batch_size",
		metric.WithDescription("The writes that shared one group commit."),
		metric.WithExplicitBucketBoundaries(1, 2, 4, 8, 16, 32, 64, 128, 256))
	errs = append(errs, err)
	t.models, err = newModelMeters(t.meter)
	errs = append(errs, err)
	return t, errors.Join(errs...)
}

// add counts n under labels, which are pairs of a name and a value.
func add(c metric.Int64Counter, n int64, labels ...string) {
	ctx := context.Background()
	if n <= 0 || !c.Enabled(ctx) {
		return
	}
	attributes := make([]attribute.KeyValue, 0, len(labels)/2)
	for i := 0; i < len(labels); i += 2 {
		attributes = append(attributes, attribute.String(labels[i], labels[i+1]))
	}
	c.Add(ctx, n, metric.WithAttributes(attributes...))
}

// Committed counts what a committed plan recorded. name is that of the root's definition.
func (t *Telemetry) Committed(name string, plan *step.Plan) {
	name, _ = journal.SplitName(name)
	tally := plan.Tally
	t.recent.add(time.Now(), tally)
	add(t.steps, tally.Models, "agent", name, "kind", "model")
	add(t.steps, tally.Calls, "agent", name, "kind", "tool")
	add(t.tokens, tally.Usage.InputTokens, "agent", name, "type", "input")
	add(t.tokens, tally.Usage.OutputTokens, "agent", name, "type", "output")
	for _, ended := range plan.Ended {
		add(t.turns, 1, "agent", name, "outcome", string(ended.Outcome))
	}
}

// GroupCommit measures one call of the store that took so many writes.
func (t *Telemetry) GroupCommit(writes int, took time.Duration) {
	t.commitSeconds.Record(context.Background(), took.Seconds())
	t.commitSize.Record(context.Background(), int64(writes))
}

// Recovered counts the outcome of an interrupted run.
func (t *Telemetry) Recovered(outcome string) { add(t.recoveries, 1, "outcome", outcome) }

// Delivered counts an attempt at a delivery.
func (t *Telemetry) Delivered(channel string, status store.DeliveryStatus) {
	add(t.deliveries, 1, "channel", channel, "status", string(status))
}

// Fault counts a fault of a kind.
func (t *Telemetry) Fault(kind string) { add(t.faults, 1, "kind", kind) }
