package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/openai"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/store"
)

// logs is text like that of a tool: lines of a service's log, with the quotes and line ends that JSON must escape.
var logs = sync.OnceValue(func() string {
	random := rand.New(rand.NewPCG(1, 2))
	verbs := []string{"GET /orders", "POST /refunds", "GET /customers", "PUT /parcels", "DELETE /sessions"}
	var text strings.Builder
	for text.Len() < 8<<20 {
		fmt.Fprintf(&text, "10:%02d:%02d.%03d request=%08x route=%q status=%d took=%dms\n",
			random.IntN(60), random.IntN(60), random.IntN(1000), random.Uint32(),
			verbs[random.IntN(len(verbs))], 200+100*random.IntN(4), random.IntN(900))
	}
	return text.String()
})

// page returns so many bytes of the logs, from anywhere in them. So results differ, and nothing can share them.
func page(bytes int) string {
	at := rand.IntN(len(logs()) - bytes)
	return logs()[at : at+bytes]
}

type pageNumber struct {
	Page int `json:"page"`
}

const readDescription = "Read a page of the logs."

// reader returns the agent that reads pages of so many bytes, for as long as the provider at url asks it to.
func reader(url string, pageBytes int) *agent.Agent {
	read := func(context.Context, pageNumber) (string, error) { return page(pageBytes), nil }
	return &agent.Agent{
		Name:          "reader",
		Model:         openai.Model("bench", openai.BaseURL(url)),
		Tools:         []agent.Tool{agent.Func("read", readDescription, read, agent.AtLeastOnce())},
		MaxIterations: 100,
	}
}

// withRuntime runs use on a runtime whose settings are the defaults, but for limits.
func withRuntime(
	ctx context.Context, st store.Store, limits legion.Limits, a *agent.Agent, use func(*legion.Runtime) error,
) error {
	config := legion.Config{
		Store: st, Agents: []*agent.Agent{a}, Limits: limits, Recovery: &recovery.Config{}, Logger: quiet,
	}
	rt, err := legion.Start(ctx, config)
	if err != nil {
		return err
	}
	return errors.Join(use(rt), rt.Close())
}

// withReader runs use on a reader of a new database, against a new provider.
func (b *bench) withReader(
	ctx context.Context, does behaviour, pageBytes int, limits legion.Limits, use func(*legion.Runtime) error,
) (traffic, error) {
	return withDatabase(ctx, b.server, contender{Kind: kindLegion}, func(db *database) (traffic, error) {
		st, err := legionStore(kindLegion, db.address)
		if err != nil {
			return traffic{}, err
		}
		return withProvider(ctx, does, func(url string) error {
			return withRuntime(ctx, st, limits, reader(url, pageBytes), use)
		})
	})
}

// ask runs a turn, and fails unless it ends as the provider's do.
func ask(ctx context.Context, to legion.Handle) error {
	reply, err := to.Call(ctx, question)
	if err == nil && reply.Text != lastWord {
		err = fmt.Errorf("a turn is %s, with the reply %.40q", reply.Status, reply.Text)
	}
	return err
}

// askAll runs so many turns, each of a new conversation.
func askAll(ctx context.Context, rt *legion.Runtime, turns, atOnce int) error {
	return repeat(ctx, atOnce, times(turns), func(ctx context.Context, _ int) error {
		return ask(ctx, rt.NewAgent("reader"))
	})
}
