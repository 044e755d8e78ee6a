package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/workflow"
)

func traced(a *agent.Agent) (legion.Config, *tracetest.SpanRecorder) {
	spans := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))
	return legion.Config{
		Agents:    []*agent.Agent{a},
		Recovery:  &recovery.Config{},
		Telemetry: legion.Telemetry{TracerProvider: provider},
	}, spans
}

// paths returns each span's name after those of its ancestors, sorted.
func paths(spans []sdktrace.ReadOnlySpan) (list []string) {
	byID := map[trace.SpanID]sdktrace.ReadOnlySpan{}
	for _, s := range spans {
		byID[s.SpanContext().SpanID()] = s
	}
	for _, s := range spans {
		path := s.Name()
		for above := byID[s.Parent().SpanID()]; above != nil; above = byID[above.Parent().SpanID()] {
			path = above.Name() + " > " + path
		}
		list = append(list, path)
	}
	slices.Sort(list)
	return list
}

func TestAWorkflowIsOneTraceAcrossItsWaits(t *testing.T) {
	inWorld(t, func(w *world) {
		var d deeds
		a := testAgent(at.Echo())
		f := newFlow(func(c *workflow.Context) (string, error) {
			_ = d.do(c, "label")
			message, _ := workflow.Receive[string](c, "go", workflow.NoTimeout)
			return workflow.Ask[string](c, a, message)
		})
		config, spans := traced(a)
		config.Workflows = []workflow.Definition{f}
		p := w.startWith(config)
		w.begin(p, f)
		w.signal(p, "go", "Hello.")

		const run = "send flow > invoke_workflow flow"
		equal(w, "spans", paths(spans.Ended()), []string{
			"send flow",
			run,
			run,
			run + " > execute_tool label",
			run + " > invoke_agent test",
			run + " > invoke_agent test > chat",
		})
	})
}

func TestSpansNestTurnSnippetSubAgentModelAndTool(t *testing.T) {
	onRealTime(t, func(w *world, code *agent.Code) {
		var inTool trace.SpanContext
		work := newProbe("work", func(ctx context.Context, _ int) (string, error) {
			inTool = trace.SpanContextFromContext(ctx)
			return "ok", nil
		})
		a := coder(code, at.Script(at.RunCode(`await tools.worker({task: "x"})`, true)))
		a.Agents = []*agent.Agent{worker(work.Tool)}
		config, spans := traced(a)
		ctx, request := config.Telemetry.TracerProvider.Tracer("app").Start(w.ctx, "request")
		must(w.startWith(config).Agent("test", "a").Call(ctx, "go"))
		request.End()

		const turn = "request > send test > invoke_agent test"
		const child = turn + " > execute_tool run_code > invoke_agent worker"
		equal(w, "spans", paths(spans.Ended()), []string{
			"request",
			"request > send test",
			turn,
			turn + " > chat",
			turn + " > execute_tool run_code",
			child,
			child + " > chat",
			child + " > chat",
			child + " > execute_tool work",
		})
		equal(w, "the tool's own context", inTool.TraceID(), request.SpanContext().TraceID())
	})
}

func TestOneTraceSpansACrashAndHoldsNoContentUnlessAsked(t *testing.T) {
	inWorld(t, func(w *world) {
		model := at.Script(costing(at.Call("work", `{"secret":1}`), 12, 3), at.Say("the secret"))
		a := testAgent(model, newProbe("work", func(ctx context.Context, n int) (string, error) {
			_, err := hangFirst(ctx, n)
			return "", errors.Join(err, errors.New("secret"))
		}, agent.ReadOnly()).Tool)
		config, before := traced(a)
		first := w.startWith(config)
		w.cast(first, "a secret")
		exported := before.Ended()
		w.lose(first)
		config, after := traced(a)
		config.Telemetry.RecordContent = true
		w.wait(w.startWith(config))

		for _, s := range slices.Concat(exported, after.Ended()) {
			equal(w, "trace of "+s.Name(), s.SpanContext().TraceID(), exported[0].SpanContext().TraceID())
		}
		equal(w, "after the crash", paths(append(after.Ended(), exported[0])),
			[]string{
				"send test",
				"send test > invoke_agent test",
				"send test > invoke_agent test > chat",
				"send test > invoke_agent test > execute_tool work",
			})
		describe := func(spans []sdktrace.ReadOnlySpan) (all string) {
			for _, s := range spans {
				set := attribute.NewSet(s.Attributes()...)
				all += set.Encoded(attribute.DefaultEncoder()) + s.Status().Description
			}
			return all
		}
		contains(w, describe(before.Ended()), "gen_ai.usage.input_tokens=12", "gen_ai.tool.name=work", "error.type=")
		equal(w, "content by default", strings.Contains(describe(before.Ended()), "secret"), false)
		contains(w, describe(after.Ended()), "a secret", "the secret", "gen_ai.tool.call.arguments")
	})
}

func TestMetricsAndInspectionFollowARecovery(t *testing.T) {
	inWorld(t, func(w *world) {
		box := newMailbox(func(int) error { return nil })
		root := delegating("test", 1, worker(newProbe("refund", hangFirst, agent.AtMostOnce()).Tool))
		config := box.config(root)
		first := w.startWith(config)
		w.cast(first, "go")
		in := must(first.Inspect(w.ctx))
		agents := slices.IndexFunc(in.Tree.Children, func(a legion.Actor) bool { return a.Name == "agents" })
		run := in.Tree.Children[agents].Children[0]
		equal(w, "the tree", []any{run.AgentID, run.Children[0].Name, in.Processes[0].Self, in.Processes[0].Runs},
			[]any{"a", "worker", true, 1})
		w.lose(first)

		reader := metric.NewManualReader()
		config.Recovery = &recovery.Config{}
		config.Telemetry.MeterProvider = metric.NewMeterProvider(metric.WithReader(reader))
		p := w.startWith(config)
		synctest.Wait()
		contains(w, collect(w, reader),
			"legion.runs status=waiting 1\n",
			"legion.calls.in_doubt  1\n",
			"legion.limit.most limit=running_turns 10000\n",
			"legion.limit.used limit=running_turns 0\n",
			"legion.requests  1\n",
			"legion.recovery.outcomes outcome=in_doubt 1\n",
			"legion.deliveries channel=ops,status=sent 1\n",
			"legion.commit.batch_size  1\n",
			"legion.commit.duration  1\n")
		is(w, p.Resolve(w.ctx, "a", w.show(p, "a").Pending[0].ID, legion.Resolution{Retry: true}), nil)
		must(p.Agent("test", "b").Call(w.ctx, "go"))
		w.pass(time.Minute)
		contains(w, collect(w, reader), "legion.runs status=waiting 0\n", "legion.calls.in_doubt  0\n",
			"legion.tokens agent=test,type=input 101\n", "legion.turns agent=test,outcome=replied 2\n")

		in = must(p.Inspect(w.ctx))
		equal(w, "sweeps", []any{len(in.Sweeps), in.Sweeps[0].Found, in.Sweeps[1].Outcomes},
			[]any{2, 0, map[string]int{"in_doubt": 1}})
		equal(w, "activity a minute ago", in.Activity[len(in.Activity)-13], legion.Activity{
			At:     in.Now.Add(-time.Minute).Truncate(5 * time.Second),
			Steps:  10,
			Turns:  4,
			Tokens: 101,
		})
	})
}

func TestModelsAreMeasuredByName(t *testing.T) {
	inWorld(t, func(w *world) {
		reader := metric.NewManualReader()
		first := &picky{name: "first", rule: always(agent.ModelError{OutOfQuota: true})}
		config := legion.Config{Agents: []*agent.Agent{chain(first, metered("priced", at.Say("fine")))}, Prices: prices}
		config.Telemetry.MeterProvider = metric.NewMeterProvider(metric.WithReader(reader))
		must(w.call(w.startWith(config), "go"))
		all := collect(w, reader)
		contains(w, all,
			"legion.model.errors cause=quota,model=test:first 1\n",
			"legion.model.duration model=test:first,outcome=error 1\n",
			"legion.model.duration model=test:priced,outcome=ok 1\n",
			"legion.model.time_to_first_text model=test:priced 1\n",
			"legion.model.cost_usd model=test:priced 0.945\n")
		lacks(w, all, "cost_usd model=test:first")
	})
}

func TestFaultsAreCountedByKind(t *testing.T) {
	inWorld(t, func(w *world) {
		reader := metric.NewManualReader()
		config := legion.Config{Agents: []*agent.Agent{testAgent(at.Echo())}}
		config.Telemetry.MeterProvider = metric.NewMeterProvider(metric.WithReader(reader))
		p := w.startWith(config)
		must(w.call(p, "hi"))
		lacks(w, collect(w, reader), "legion.faults")
		for range 3 {
			is(w, <-w.endOfEvents(p, 99), legion.ErrRewound)
		}
		contains(w, collect(w, reader), "legion.faults kind=follower_ahead 3\n")
	})
}

// collect returns a line for each series: its name, its labels, and its value or a histogram's count.
func collect(w *world, reader *metric.ManualReader) string {
	var all metricdata.ResourceMetrics
	is(w, reader.Collect(w.ctx, &all), nil)
	var b strings.Builder
	for _, m := range all.ScopeMetrics[0].Metrics {
		line := func(labels attribute.Set, value int64) {
			fmt.Fprintln(&b, m.Name, labels.Encoded(attribute.DefaultEncoder()), value)
		}
		var points []metricdata.DataPoint[int64]
		switch data := m.Data.(type) {
		case metricdata.Sum[int64]:
			points = data.DataPoints
		case metricdata.Gauge[int64]:
			points = data.DataPoints
		case metricdata.Histogram[int64]:
			line(data.DataPoints[0].Attributes, int64(data.DataPoints[0].Count))
		case metricdata.Histogram[float64]:
			for _, p := range data.DataPoints {
				line(p.Attributes, int64(p.Count))
			}
		case metricdata.Sum[float64]:
			for _, p := range data.DataPoints {
				fmt.Fprintln(&b, m.Name, p.Attributes.Encoded(attribute.DefaultEncoder()), p.Value)
			}
		}
		for _, p := range points {
			line(p.Attributes, p.Value)
		}
	}
	return b.String()
}
