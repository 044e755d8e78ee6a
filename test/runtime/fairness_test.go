package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/recovery"
)

// desk is a model that takes a second over each message, of the form "tenant number".
type desk struct {
	mu sync.Mutex
	// begun has the messages in the order in which their calls began.
	begun   []string
	serving map[string]int
	// mostServing is the most calls that each tenant has had at once.
	mostServing map[string]int
}

func newDesk() *desk { return &desk{serving: map[string]int{}, mostServing: map[string]int{}} }

func (d *desk) Generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	message := req.Messages[len(req.Messages)-1].Content
	tenant, _, _ := strings.Cut(message, " ")
	d.mu.Lock()
	d.begun = append(d.begun, message)
	d.serving[tenant]++
	d.mostServing[tenant] = max(d.mostServing[tenant], d.serving[tenant])
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.serving[tenant]--
	}()
	select {
	case <-time.After(time.Second):
		return agenttest.Say("ok")(ctx, req)
	case <-ctx.Done():
		return agent.Response{}, ctx.Err()
	}
}

func (d *desk) order() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.begun)
}

func (d *desk) most(tenant string) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.mostServing[tenant]
}

func (d *desk) config(places int, tenants legion.Tenants) legion.Config {
	return legion.Config{
		Agents:   []*agent.Agent{testAgent(d)},
		Limits:   legion.Limits{RunningTurns: places},
		Tenants:  tenants,
		Recovery: &recovery.Config{},
	}
}

// queue starts so many conversations of a tenant, a microsecond apart.
func (w *world) queue(p *process, tenant string, count int) (messages []string) {
	for i := range count {
		messages = append(messages, fmt.Sprint(tenant, " ", i))
		must(p.NewAgent("test").Cast(w.ctx, messages[i], ofTenant(tenant)))
		time.Sleep(time.Microsecond)
	}
	return messages
}

func TestATenantsFirstTurnDoesNotWaitBehindAnothersFiveThousand(t *testing.T) {
	for _, busy := range []string{"busy", ""} {
		t.Run("behind "+busy, func(t *testing.T) {
			inWorld(t, func(w *world) {
				d := newDesk()
				p := w.startWith(d.config(4, legion.Tenants{}))
				w.queue(p, busy, 5000)
				w.pass(2500 * time.Millisecond)
				before := len(d.order())

				must(p.Execute(w.ctx, "test", "quiet 0", ofTenant("quiet")))
				// The four places come free at the same moment.
				if ahead := slices.Index(d.order(), "quiet 0") - before; ahead >= 4 {
					w.Errorf("%d turns of the busy tenant started first", ahead)
				}
			})
		})
	}
}

func TestTenantsTakeTurnsHoweverManyTheyAre(t *testing.T) {
	for _, tenants := range []int{3, 600} {
		t.Run(fmt.Sprint(tenants), func(t *testing.T) {
			inWorld(t, func(w *world) {
				const places = 3
				each := max(600/tenants, 6)
				d := newDesk()
				p := w.startWith(d.config(places, legion.Tenants{}))
				for i := range tenants {
					w.queue(p, fmt.Sprint("t", i), each)
				}
				w.pass(time.Duration(tenants*each/places+2) * time.Second)

				order := d.order()
				equal(w, "turns, with no place left idle", len(order), tenants*each)
				counts := map[string]int{}
				for _, message := range order[:len(order)/2] {
					tenant, _, _ := strings.Cut(message, " ")
					counts[tenant]++
				}
				for i := range tenants {
					if got := counts[fmt.Sprint("t", i)]; got < each/2-2 || got > each/2+places {
						w.Fatalf("halfway, tenant %d has had %d of its %d turns", i, got, each)
					}
				}
			})
		})
	}
}

func TestATenantPastItsRunningTurnsWaitsInOrderAcrossProcesses(t *testing.T) {
	inWorld(t, func(w *world) {
		d := newDesk()
		config := d.config(0, legion.Tenants{RunningTurns: 1, Own: func(tenant string) legion.TenantLimits {
			return legion.TenantLimits{RunningTurns: map[string]int{"gold": 5, "own": legion.Unlimited}[tenant]}
		}})
		first, second := w.startWith(config), w.startWith(config)
		free := w.queue(first, "free", 10)
		for _, p := range []*process{first, second} {
			for _, tenant := range []string{"gold", "own", ""} {
				w.queue(p, tenant, 20)
			}
		}
		queued := must(first.List(w.ctx, legion.Filter{Tenant: "free", Limit: 1})).Items[0]
		equal(w, "why the last has no owner", queued.Unowned, legion.UnownedQueued)

		began := time.Now()
		must(second.Execute(w.ctx, "test", "free last", ofTenant("free")))
		equal(w, "the wait", time.Since(began).Round(time.Second), 11*time.Second)
		ofFree := slices.DeleteFunc(d.order(), func(m string) bool { return !strings.HasPrefix(m, "free") })
		equal(w, "the order", ofFree, append(free, "free last"))
		equal(w, "turns at once", []int{d.most("free"), d.most("gold"), d.most("own"), d.most("")}, []int{1, 5, 40, 40})
		equal(w, "turns", len(d.order()), 131)
	})
}

func TestAConversationWithManyMessagesLetsItsTenantsOthersHaveTurns(t *testing.T) {
	inWorld(t, func(w *world) {
		d := newDesk()
		p := w.startWith(d.config(0, legion.Tenants{RunningTurns: 1}))
		for i := range 5 {
			w.cast(p, fmt.Sprint("acme ", i), ofTenant("acme"))
		}
		must(p.Execute(w.ctx, "test", "acme other", ofTenant("acme")))
		w.pass(time.Minute)
		equal(w, "the order", d.order(), []string{"acme 0", "acme other", "acme 1", "acme 2", "acme 3", "acme 4"})
	})
}

func TestRunsThatACrashInterruptedKeepToTheirTenantsBound(t *testing.T) {
	inWorld(t, func(w *world) {
		d := newDesk()
		first := w.startWith(d.config(0, legion.Tenants{RunningTurns: 6}))
		w.queue(first, "acme", 20)
		w.lose(first)

		d = newDesk()
		second := w.startWith(d.config(0, legion.Tenants{RunningTurns: 2}))
		w.pass(12 * time.Second)
		equal(w, "turns at once", d.most("acme"), 2)
		equal(w, "turns", len(d.order()), 20)
		equal(w, "unfinished work", must(second.Totals(w.ctx)), legion.Totals{})
	})
}

func TestACommandWaitsForAPlaceOfItsTenant(t *testing.T) {
	inWorld(t, func(w *world) {
		d := newDesk()
		config := d.config(0, legion.Tenants{RunningTurns: 1})
		config.OnDemand = true
		first, second := w.startWith(config), w.startWith(config)
		w.queue(first, "acme", 1)
		synctest.Wait()
		must(second.Execute(w.ctx, "test", "acme last", ofTenant("acme")))
		equal(w, "turns at once", d.most("acme"), 1)
	})
}

func TestADecisionWaitsForAPlaceOfItsTenant(t *testing.T) {
	inWorld(t, func(w *world) {
		pay := newProbe("pay", taking(time.Minute), agent.NeedsApproval())
		p := w.startWith(legion.Config{
			Agents:  []*agent.Agent{testAgent(callThenEcho("pay"), pay.Tool)},
			Tenants: legion.Tenants{RunningTurns: 1},
		})
		var waiting []legion.Reply
		for range 2 {
			waiting = append(waiting, must(p.Execute(w.ctx, "test", "pay", ofTenant("acme"))))
		}
		for _, reply := range waiting {
			is(w, p.Approve(w.ctx, reply.AgentID, reply.Pending[0].ID), nil)
		}
		w.pass(time.Second)
		equal(w, "payments under way", pay.count(), 1)
		w.pass(time.Minute)
		equal(w, "payments", pay.count(), 2)
	})
}

func TestTenantsTakeTurnsAtAProvidersRateLimit(t *testing.T) {
	inWorld(t, func(w *world) {
		d := newDesk()
		taken := make(chan struct{}, 10)
		limited := agenttest.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
			select {
			case taken <- struct{}{}:
				defer func() { <-taken }()
				return d.Generate(ctx, req)
			default:
				return agent.Response{}, &agent.ModelError{Err: errors.New("429"), Retryable: true, RateLimited: true}
			}
		})
		p := w.start(testAgent(limited))
		w.queue(p, "busy", 1000)
		w.pass(5 * time.Second)

		began := time.Now()
		must(p.Execute(w.ctx, "test", "quiet 0", ofTenant("quiet")))
		if wait := time.Since(began); wait > 5*time.Second {
			w.Errorf("the quiet tenant waited %v, and the busy one's turns take 100 s", wait)
		}
	})
}

func TestEachCancelOfAQueuedConversationEndsAnotherTurn(t *testing.T) {
	inWorld(t, func(w *world) {
		d := newDesk()
		p := w.startWith(d.config(0, legion.Tenants{RunningTurns: 1}))
		w.queue(p, "acme", 1)
		synctest.Wait()
		chat := p.Agent("test", "a")
		for _, message := range []string{"acme first", "acme second"} {
			is(w, p.Cancel(w.ctx, must(chat.Cast(w.ctx, message, ofTenant("acme"))).AgentID), nil)
		}
		must(chat.Call(w.ctx, "acme third", ofTenant("acme")))
		equal(w, "the model calls", d.order(), []string{"acme 0", "acme third"})
	})
}

func TestRecoverStartsATurnThatAnInterruptedCommandLeftQueued(t *testing.T) {
	inWorld(t, func(w *world) {
		config := newDesk().config(0, legion.Tenants{RunningTurns: 1})
		config.OnDemand = true
		config.Recovery = nil
		w.queue(w.startWith(config), "acme", 1)
		synctest.Wait()
		command := w.startWith(config)
		id := must(command.Agent("test", "a").Cast(w.ctx, "acme queued", ofTenant("acme"))).AgentID
		is(w, command.Close(), nil)

		p := w.startWith(config)
		equal(w, "why nobody runs it", w.show(p, id).Unowned, legion.UnownedQueued)
		equal(w, "the reply", must(p.Recover(w.ctx, id)).Text, "ok")
	})
}
