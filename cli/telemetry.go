package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"

	"github.com/legion-go/legion"
)

// flushTime bounds how long an exit waits for a collector.
const flushTime = 3 * time.Second

// addServedTelemetry is addTelemetry for a server. It also returns the handler
// of the metrics, which is nil if the app has a provider of its own.
func (c *command) addServedTelemetry(config *legion.Config) (http.Handler, error) {
	if config.Telemetry.MeterProvider != nil {
		return nil, c.addTelemetry(config)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector())
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	reader, err := otelprometheus.New(otelprometheus.WithRegisterer(registry), otelprometheus.WithoutScopeInfo())
	if err != nil {
		return nil, err
	}
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), c.addTelemetry(config, metric.WithReader(reader))
}

// addTelemetry gives config the providers that the OTEL_* variables ask for,
// unless the app gave it some. A command calls it once, after addLogger.
func (c *command) addTelemetry(config *legion.Config, readers ...metric.Option) error {
	t := &config.Telemetry
	log := config.Logger
	t.RecordContent = t.RecordContent || isTrue("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT")
	var providers []provider
	c.atEnd(func() error {
		flush(c.ctx, log, providers)
		return nil
	})
	origin := sync.OnceValue(func() *resource.Resource { return describeProcess(c.ctx, log) })

	if t.TracerProvider == nil {
		exporter, err := spanExporter(c.ctx, otlpProtocol(log, "TRACES"))
		if err != nil {
			return err
		}
		if exporter != nil {
			p := trace.NewTracerProvider(trace.WithBatcher(exporter), trace.WithResource(origin()))
			t.TracerProvider = p
			providers = append(providers, p)
		}
	}
	if t.MeterProvider == nil {
		exporter, err := metricExporter(c.ctx, otlpProtocol(log, "METRICS"))
		if err != nil {
			return err
		}
		if exporter != nil {
			readers = append(readers, metric.WithReader(metric.NewPeriodicReader(exporter)))
		}
		if len(readers) > 0 {
			p := metric.NewMeterProvider(append(readers, metric.WithResource(origin()))...)
			t.MeterProvider = p
			providers = append(providers, p)
		}
	}
	return nil
}

type provider interface{ Shutdown(context.Context) error }

// flush shuts the providers down, which exports what they hold.
// It only logs a failure, since a collector that is down does not undo the command's work.
func flush(ctx context.Context, log *slog.Logger, providers []provider) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTime)
	defer cancel()
	errs := make([]error, len(providers))
	var wg sync.WaitGroup
	for i, p := range providers {
		wg.Go(func() { errs[i] = p.Shutdown(ctx) })
	}
	wg.Wait()
	if err := errors.Join(errs...); err != nil {
		log.Warn("the last telemetry was not exported", "error", err)
	}
}

// describeProcess gives each process an id, without which their counters would overwrite each other.
func describeProcess(ctx context.Context, log *slog.Logger) *resource.Resource {
	identity := resource.WithAttributes(
		attribute.String("service.name", "legion"),
		attribute.String("service.instance.id", uuid.NewString()),
	)
	r, err := resource.New(ctx, resource.WithTelemetrySDK(), identity, resource.WithFromEnv())
	if err != nil {
		log.Warn("part of OTEL_RESOURCE_ATTRIBUTES is ignored", "error", err)
	}
	return r
}

const (
	overHTTP = "http/protobuf"
	overGRPC = "grpc"
)

// otlpProtocol returns how a signal, TRACES or METRICS, is exported, or "" if it is not.
// A mistake only warns, since these variables are often set for a whole machine.
func otlpProtocol(log *slog.Logger, signal string) string {
	setting := func(name string) string {
		return cmp.Or(variable("OTEL_EXPORTER_OTLP_"+signal+"_"+name), variable("OTEL_EXPORTER_OTLP_"+name))
	}
	exporter := cmp.Or(strings.ToLower(variable("OTEL_"+signal+"_EXPORTER")), "otlp")
	protocol := cmp.Or(strings.ToLower(setting("PROTOCOL")), overHTTP)
	var remedy string
	switch endpoint := setting("ENDPOINT"); {
	case endpoint == "" || exporter == "none" || isTrue("OTEL_SDK_DISABLED"):
		return ""
	case exporter != "otlp":
		remedy = "set OTEL_" + signal + "_EXPORTER to otlp or none"
	case protocol != overHTTP && protocol != overGRPC:
		remedy = "set the OTLP protocol to http/protobuf or grpc"
	case !isHTTPURL(endpoint):
		// The exporter would fall back on an address of its own.
		remedy = "set the OTLP endpoint to a URL that begins with http:// or https://"
	default:
		return protocol
	}
	log.Warn(strings.ToLower(signal) + " are not exported: " + remedy)
	return ""
}

func isHTTPURL(text string) bool {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" {
		return false
	}
	return u.Scheme == "http" || u.Scheme == "https"
}

func spanExporter(ctx context.Context, protocol string) (trace.SpanExporter, error) {
	switch protocol {
	case overHTTP:
		return otlptracehttp.New(ctx)
	case overGRPC:
		return otlptracegrpc.New(ctx)
	}
	return nil, nil
}

func metricExporter(ctx context.Context, protocol string) (metric.Exporter, error) {
	switch protocol {
	case overHTTP:
		return otlpmetrichttp.New(ctx)
	case overGRPC:
		return otlpmetricgrpc.New(ctx)
	}
	return nil, nil
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func isTrue(name string) bool { return strings.EqualFold(variable(name), "true") }
