package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/tejun-scheduler/tejun/internal/rules/engine"
)

const (
	maxSpans      = 10_000 // of one run; collectors refuse far larger traces
	waitingTraces = 256
	flushTimeout  = 3 * time.Second
)

// Traces sends each run that ends as one trace, with a span for each request. A slow collector
// loses traces, and delays no run.
type Traces struct {
	provider *sdk.TracerProvider // nil if there is no collector
	ended    chan *engine.Run
	log      *slog.Logger
}

// NewTraces sends to the OTLP collector at a URL, or with "" nowhere.
func NewTraces(ctx context.Context, endpoint, version string, log *slog.Logger) (*Traces, error) {
	if endpoint == "" {
		return &Traces{}, nil
	}
	address, err := url.Parse(endpoint)
	if err != nil || address.Host == "" || !strings.HasPrefix(address.Scheme, "http") {
		return nil, fmt.Errorf("--otlp-endpoint %q is not a URL like http://localhost:4318", endpoint)
	}
	address.Path = cmp.Or(strings.TrimSuffix(address.Path, "/"), "/v1/traces")
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(address.String()))
	if err != nil {
		return nil, err
	}
	self := resource.NewSchemaless(attribute.String("service.name", "tejun"), attribute.String("service.version", version))
	provider := sdk.NewTracerProvider(
		sdk.WithBatcher(exporter, sdk.WithBlocking(), sdk.WithBatchTimeout(time.Second)),
		sdk.WithResource(self))
	return &Traces{provider, make(chan *engine.Run, waitingTraces), log}, nil
}

// Observe takes a run whose last change has just been committed.
func (t *Traces) Observe(run *engine.Run) {
	if t.provider != nil && run.Root().State.Ended() && len(run.Changes.Nodes) > 0 {
		select {
		case t.ended <- run:
		default:
		}
	}
}

// Run sends traces until the context ends.
func (t *Traces) Run(ctx context.Context) {
	if t.provider == nil {
		return
	}
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case run := <-t.ended:
				t.send(ctx, run)
			}
		}
	}()
	<-ctx.Done()
	limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
	defer cancel()
	if err := t.provider.Shutdown(limited); err != nil {
		t.log.Warn("cannot send the last traces", "error", err)
	}
}

func (t *Traces) send(ctx context.Context, run *engine.Run) {
	tracer, h := t.provider.Tracer("tejun"), run.Header
	parents := map[int64]context.Context{0: ctx}
	for _, n := range run.Nodes() {
		if n.ReusedFrom != 0 && n.Parent != 0 || parents[n.Parent] == nil || len(parents) > maxSpans {
			continue
		}
		within, span := tracer.Start(parents[n.Parent], cmp.Or(n.Job, n.JobSet, n.Stepset, n.Task, "iteration"),
			trace.WithTimestamp(n.Created.Time()), trace.WithAttributes(
				attribute.Int64("tejun.run", run.ID()), attribute.Int64("tejun.request", n.ID), attribute.String("tejun.path", n.Path),
				attribute.String("tejun.state", string(n.State)), attribute.Int("tejun.attempts", n.Attempt),
				attribute.String("tejun.agent", n.Agent), attribute.String("tejun.business_date", h.BusinessDate),
				attribute.String("tejun.trigger", h.Trigger)))
		parents[n.ID] = within
		if n.Started != 0 {
			span.AddEvent("started", trace.WithTimestamp(n.Started.Time()))
		}
		if !n.State.Passed() {
			span.SetStatus(codes.Error, string(n.State))
		}
		span.End(trace.WithTimestamp(max(n.Ended, n.Created).Time()))
	}
}
