package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/story"
)

// limitedProvider works on so many requests at once, for half a second each, and refuses any more.
type limitedProvider struct {
	retryAfter time.Duration

	mu                      sync.Mutex
	takes, working, refused int
}

func (p *limitedProvider) Identity() (provider, model string) { return "test", "limited" }

func (p *limitedProvider) Generate(ctx context.Context, _ agent.Request) (agent.Response, error) {
	const network = 20 * time.Millisecond
	p.mu.Lock()
	isFull := p.working >= p.takes
	if isFull {
		p.refused++
	} else {
		p.working++
	}
	p.mu.Unlock()
	if isFull {
		time.Sleep(network)
		refusal := agent.ModelError{
			Err: errors.New("429"), Retryable: true, RateLimited: true, RetryAfter: p.retryAfter,
		}
		return agent.Response{}, &refusal
	}
	_, err := taking(time.Second/2)(ctx, 0)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.working--
	return agent.Response{Text: "hi"}, err
}

func (p *limitedProvider) take(requests int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.takes = requests
}

// timeTurns runs so many turns at once, shared among the agents, and returns how long they took.
func (w *world) timeTurns(p *process, turns int, want string) time.Duration {
	began := time.Now()
	var calls sync.WaitGroup
	for turn := range turns {
		name := p.Agents()[turn%len(p.Agents())]
		calls.Go(func() {
			if reply, err := p.Execute(w.ctx, name, "go"); reply.Text != want {
				w.Errorf("got %q, %v", reply.Text, err)
			}
		})
	}
	calls.Wait()
	return time.Since(began)
}

func TestTurnsGoAsFastAsTheProviderTakesThem(t *testing.T) {
	for _, retryAfter := range []time.Duration{0, time.Second} {
		t.Run(fmt.Sprint("Retry-After ", retryAfter), func(t *testing.T) {
			inWorld(t, func(w *world) {
				const turns, ideal = 600, 15 * time.Second
				provider := &limitedProvider{takes: 20, retryAfter: retryAfter}
				// Most turns wait for longer than this timeout.
				one := &agent.Agent{Name: "one", Model: provider, ModelTimeout: time.Second}
				p := w.start(one, &agent.Agent{Name: "other", Model: provider})
				took := w.timeTurns(p, turns, "hi")
				if took > ideal*13/10 || provider.refused > turns/10 {
					w.Errorf("the turns took %v, with %d refusals", took, provider.refused)
				}
				w.allFree(p)
				equal(w, "limit", p.Load()[5].Model, "test:limited")
			})
		})
	}
}

func TestAProviderThatTakesMoreIsSoonSentMore(t *testing.T) {
	inWorld(t, func(w *world) {
		provider := &limitedProvider{takes: 1000}
		p := w.start(testAgent(provider))
		if took := w.timeTurns(p, 400, "hi"); took > time.Second {
			w.Errorf("a first burst took %v", took)
		}
		provider.take(2)
		w.timeTurns(p, 20, "hi")
		provider.take(1000)
		if took := w.timeTurns(p, 400, "hi"); took > 4*time.Second {
			w.Errorf("a burst after the limit was lifted took %v", took)
		}
	})
}

func TestTurnsReachTheirFallbackWhenAProviderTakesNothing(t *testing.T) {
	for retryAfter, most := range map[time.Duration]time.Duration{
		0:                10 * time.Second,
		5 * time.Second:  30 * time.Second,
		20 * time.Second: 2 * time.Minute,
		time.Hour:        time.Second,
	} {
		t.Run(fmt.Sprint("Retry-After ", retryAfter), func(t *testing.T) {
			inWorld(t, func(w *world) {
				provider := &limitedProvider{retryAfter: retryAfter}
				a := testAgent(provider)
				a.Fallback = []agent.Model{at.Script(at.Say("from the fallback"))}
				p := w.start(a)
				if took := w.timeTurns(p, 100, "from the fallback"); took > most {
					w.Errorf("the turns took %v", took)
				}
				provider.take(1000)
				if took := w.timeTurns(p, 100, "hi"); took > 3*time.Second {
					w.Errorf("once the provider was back, the turns took %v", took)
				}
			})
		})
	}
}

func TestATurnThatWaitsForItsProviderIsQueuedAndNotInterrupted(t *testing.T) {
	inWorld(t, func(w *world) {
		provider := &limitedProvider{retryAfter: 50 * time.Second}
		first := w.start(testAgent(provider))
		must(first.NewAgent("test").Cast(w.ctx, "go"))
		w.pass(time.Second)
		w.cast(first, "go")
		equal(w, "requests", provider.refused, 1)
		equal(w, "phase", w.show(first, "a").Conversation.Execution.Phase, "queued")
		equal(w, "step", must(first.Story(w.ctx, "a")).Items[1].Step.State, story.Queued)
		equal(w, "limit", first.Load()[5], legion.LimitUse{Limit: "provider", Model: "test:limited", Waiting: 1})

		w.lose(first)
		provider.take(1)
		p := w.start(testAgent(provider))
		equal(w, "reply", w.wait(p).Text, "hi")
		equal(w, "story", must(p.Story(w.ctx, "a")).Counts, story.Counts{Crashes: 1})
	})
}

func TestARequestThatIsAlwaysRefusedPausesTheOthersOnlyOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		const pause = 10 * time.Second
		p := w.start(testAgent(at.Step(func(_ context.Context, req agent.Request) (agent.Response, error) {
			if req.Messages[0].Content == "too large" {
				time.Sleep(20 * time.Millisecond)
				refusal := agent.ModelError{Err: errors.New("429"), Retryable: true, RateLimited: true}
				refusal.RetryAfter = pause
				return agent.Response{}, &refusal
			}
			return agent.Response{Text: "hi"}, nil
		})))
		w.cast(p, "too large")
		var waited time.Duration
		for range 20 {
			w.pass(time.Second)
			waited += w.timeTurns(p, 1, "hi")
		}
		if waited > pause {
			w.Errorf("the others waited %v in all", waited)
		}
	})
}
