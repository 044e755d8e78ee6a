package benchmarks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/store"
)

// priced is a model whose every call costs a millionth of a dollar.
type priced struct{ agent.Model }

func (priced) Price() (agent.Price, bool) { return agent.Price{Input: 1}, true }

func (m priced) Generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	resp, err := m.Model.Generate(ctx, req)
	resp.Usage.InputTokens = 1
	return resp, err
}

// inParallel calls send so many times, 64 at once.
func inParallel(times int, send func(i int) error) {
	var senders errgroup.Group
	senders.SetLimit(64)
	for i := range times {
		senders.Go(func() error { return send(i) })
	}
	must(0, senders.Wait())
}

func ofTenant(name string) legion.MessageOption { return legion.For(legion.Identity{Tenant: name}) }

// The busy tenant's turns take from 100 to 300 ms, so one of its ten places comes free every 20 ms.
func BenchmarkFirstTurnBehind5000OfAnotherTenant(b *testing.B) {
	onEachStore(b, func(b *testing.B, open func() store.Store) {
		var busyTurns atomic.Int64
		quietBegan := make(chan time.Time, 1)
		model := at.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
			if req.Messages[0].Content == "quiet" {
				quietBegan <- time.Now()
			} else {
				time.Sleep(time.Duration(100+busyTurns.Add(1)*37%200) * time.Millisecond)
			}
			return at.Say("ok")(ctx, req)
		})
		config := legion.Config{Store: open(), Limits: legion.Limits{RunningTurns: 10}}
		rt := start(b, config, &agent.Agent{Name: "a", Model: model})
		cast := func(tenant, message string) error {
			_, err := rt.NewAgent("a").Cast(b.Context(), message, ofTenant(tenant))
			return err
		}
		inParallel(5000, func(int) error { return cast("busy", "busy") })

		var waits []time.Duration
		for i := range 51 {
			sent := time.Now()
			must(0, cast(fmt.Sprint("quiet ", i), "quiet"))
			waits = append(waits, (<-quietBegan).Sub(sent))
			time.Sleep(100 * time.Millisecond)
		}
		b.ReportMetric(median(waits)/1e6, "median-ms")
		b.ReportMetric(float64(slices.Max(waits))/1e6, "slowest-ms")
	})
}

// Each round is 256 turns of ten model calls and nine tool calls, for 16 tenants.
func BenchmarkTurnsOfTenantsOverTurnsOfNone(b *testing.B) {
	onEachStore(b, func(b *testing.B, open func() store.Store) {
		model := priced{thenDone(9, at.Call("look", "{}"))}
		bounded := legion.TenantLimits{RunningTurns: 20, Spend: legion.Spend{USD: 1000}}
		config := legion.Config{Store: open(), Tenants: legion.Tenants{Own: func(tenant string) legion.TenantLimits {
			if strings.HasPrefix(tenant, "bounded") {
				return bounded
			}
			return legion.TenantLimits{}
		}}}
		rt := start(b, config, &agent.Agent{Name: "a", Model: model, Tools: []agent.Tool{tool("look", ok)}})
		round := func(kind string) func() {
			return func() {
				inParallel(256, func(i int) error {
					tenant := kind
					if kind != "" {
						tenant += fmt.Sprint(i % 16)
					}
					_, err := rt.Execute(b.Context(), "a", "go", ofTenant(tenant))
					return err
				})
			}
		}
		times := interleaved(15, round(""), round("free"), round("bounded"))
		b.ReportMetric(times[1]/times[0], "tenants/none")
		b.ReportMetric(times[2]/times[0], "bounded/none")
	})
}
