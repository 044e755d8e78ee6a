package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"syscall"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/anthropic"
	"github.com/legion-go/legion/model/gemini"
	"github.com/legion-go/legion/model/openai"
)

// cpuTime returns how much this process has used so far, in the kernel too.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for a wrong argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func allocatedBytes() uint64 {
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return m.TotalAlloc
}

var adapters = []struct {
	name string
	at   func(url string) agent.Model
}{
	{"Chat Completions", func(url string) agent.Model { return openai.Model("bench", openai.BaseURL(url)) }},
	{"Responses", func(url string) agent.Model {
		return openai.Model("bench", openai.BaseURL(url), openai.Responses())
	}},
	{"Anthropic", func(url string) agent.Model { return anthropic.Model("bench", anthropic.BaseURL(url)) }},
	{"Gemini", func(url string) agent.Model { return gemini.Model("bench", gemini.BaseURL(url)) }},
}

// requestCost is what a request costs for each MB of its history.
type requestCost struct{ milliseconds, allocatedMB float64 }

func (c requestCost) String() string {
	return fmt.Sprintf("%.2f ms and %.2f MB for each MB", c.milliseconds, c.allocatedMB)
}

// requests measures each adapter on histories of long results, and of short ones.
func (b *bench) requests(ctx context.Context) error {
	_, err := withProvider(ctx, behaviour{}, func(url string) error {
		return errors.Join(b.requestsWith(ctx, url, longPageBytes), b.requestsWith(ctx, url, 2000))
	})
	return err
}

func (b *bench) requestsWith(ctx context.Context, url string, resultBytes int) error {
	results := fmt.Sprintf("results of %d kB", resultBytes/1000)
	var trials []trial[requestCost]
	for _, adapter := range adapters {
		sample := func(ctx context.Context) (requestCost, error) {
			return b.sampleRequests(ctx, adapter.at(url), resultBytes)
		}
		trials = append(trials, trial[requestCost]{adapter.name + ", " + results, sample})
	}
	samples, err := interleave(ctx, b, b.rounds, trials)
	if err != nil {
		return err
	}
	var worst requestCost
	for i, t := range trials {
		cpu := figureOf(samples[i], func(c requestCost) float64 { return c.milliseconds }).Median
		allocated := figureOf(samples[i], func(c requestCost) float64 { return c.allocatedMB }).Median
		b.note(t.name+": ms of CPU for each MB of history", cpu)
		b.note(t.name+": MB allocated for each MB of history", allocated)
		worst = requestCost{max(worst.milliseconds, cpu), max(worst.allocatedMB, allocated)}
	}
	b.aim(under("ms of CPU for each MB of history in a request, at worst, "+results, worst.milliseconds, 2))
	b.aim(under("MB allocated for each MB of it, at worst, "+results, worst.allocatedMB, 1.5))
	return nil
}

// sampleRequests sends a conversation of 1 MB, and then times the requests of the steps that it grows by.
// The cost is all that the process does for them, the sending and the reply included.
func (b *bench) sampleRequests(ctx context.Context, model agent.Model, resultBytes int) (requestCost, error) {
	req := agent.Request{Messages: []agent.Message{{Role: agent.RoleUser, Content: question}}}
	history := 0
	grow := func() {
		n := len(req.Messages)
		call := agent.ToolCall{ID: fmt.Sprint("call_", n), Name: "read", Arguments: fmt.Sprintf(`{"page":%d}`, n)}
		req.Messages = append(req.Messages,
			agent.Message{Role: agent.RoleAssistant, ToolCalls: []agent.ToolCall{call}},
			agent.Message{Role: agent.RoleTool, ToolCallID: call.ID, Content: page(resultBytes)})
		history += resultBytes
	}
	for history < b.shrunk(1_000_000) {
		grow()
	}
	if _, err := model.Generate(ctx, req); err != nil {
		return requestCost{}, err
	}

	runtime.GC()
	sentMB := 0.0
	cpuBefore, allocatedBefore := cpuTime(), allocatedBytes()
	for range b.shrunk(50) {
		grow()
		if _, err := model.Generate(ctx, req); err != nil {
			return requestCost{}, err
		}
		sentMB += float64(history) / 1e6
	}
	return requestCost{
		milliseconds: (cpuTime() - cpuBefore).Seconds() * 1000 / sentMB,
		allocatedMB:  float64(allocatedBytes()-allocatedBefore) / 1e6 / sentMB,
	}, nil
}
