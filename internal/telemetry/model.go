package telemetry

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/step"
)

// modelMeters measure requests to models, whether or not their results are committed.
type modelMeters struct {
	seconds       metric.Float64Histogram
	secondsToText metric.Float64Histogram
	errors        metric.Int64Counter
	cost          metric.Float64Counter
}

func newModelMeters(meter metric.Meter) (m modelMeters, err error) {
	var errs [4]error
	buckets := metric.WithExplicitBucketBoundaries(.05, .1, .25, .5, 1, 2, 4, 8, 15, 30, 60, 120, 300, 600)
	m.seconds, errs[0] = meter.Float64Histogram("legion.model.duration", metric.WithUnit("s"), buckets,
		metric.WithDescription("The time that a model request took, by its outcome."))
	m.secondsToText, errs[1] = meter.Float64Histogram("legion.model.time_to_first_text", metric.WithUnit("s"), buckets,
		metric.WithDescription("The time from a model request to the first text of its reply."))
	m.errors, errs[2] = meter.Int64Counter("legion.model.errors",
		metric.WithDescription("Model requests that failed, by cause."))
	m.cost, errs[3] = meter.Float64Counter("legion.model.cost_usd",
		metric.WithDescription("What model requests cost, in US dollars. A model with no price has no series."))
	return m, errors.Join(errs[:]...)
}

// ModelCall measures one request to a model.
type ModelCall struct {
	meters    *modelMeters
	model     *step.Model
	began     time.Time
	firstText sync.Once
}

// BeginModelCall starts to time a request.
func (t *Telemetry) BeginModelCall(e *step.Generate) *ModelCall {
	return &ModelCall{meters: &t.models, model: e.Model, began: time.Now()}
}

func (c *ModelCall) labelled(more ...attribute.KeyValue) metric.MeasurementOption {
	return metric.WithAttributes(append(more, attribute.String("model", c.model.Name))...)
}

// Text notes that a piece of the reply has come.
func (c *ModelCall) Text() {
	c.firstText.Do(func() {
		ctx := context.Background()
		if c.meters.secondsToText.Enabled(ctx) {
			c.meters.secondsToText.Record(ctx, time.Since(c.began).Seconds(), c.labelled())
		}
	})
}

// End notes the outcome of the request.
func (c *ModelCall) End(usage agent.Usage, err error) {
	ctx := context.Background()
	outcome := "ok"
	if err != nil {
		outcome = "error"
		class := step.ClassOf(err)
		usage = class.Usage
		c.meters.errors.Add(ctx, 1, c.labelled(attribute.String("cause", string(step.CauseOf(class)))))
	}
	if c.meters.seconds.Enabled(ctx) {
		c.meters.seconds.Record(ctx, time.Since(c.began).Seconds(), c.labelled(attribute.String("outcome", outcome)))
	}
	if cost := c.model.Priced(usage).CostUSD; cost != nil {
		c.meters.cost.Add(ctx, *cost, c.labelled())
	}
}
