package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/legion-go/legion"
)

const (
	longTurnCalls = 50
	longPageBytes = 30_000
	// longTurns is how many are timed in a round, one after another.
	longTurns = 4
)

// turnCost is the CPU time of one turn: in the contender's process, and in its database's.
type turnCost struct{ own, database time.Duration }

func (c turnCost) String() string {
	return fmt.Sprintf("%v, and %v in the database", c.own, c.database)
}

// longTurn measures a turn of real size on Legion, on DBOS with OpenAI's SDK, and on that SDK alone.
func (b *bench) longTurn(ctx context.Context) error {
	contenders := append(b.contenders(kindLegion, kindDBOS), contender{Kind: kindPlain})
	samples, err := compete(ctx, b, "long turn", b.rounds, contenders, b.sampleLongTurn)
	if err != nil {
		return err
	}
	whole := map[kind]float64{}
	for i, c := range contenders {
		own := figureOf(samples[i], func(c turnCost) float64 { return c.own.Seconds() * 1000 }).Median
		database := figureOf(samples[i], func(c turnCost) float64 { return c.database.Seconds() * 1000 }).Median
		b.note(c.name()+": ms of CPU for a long turn", own)
		b.note(c.name()+": ms of CPU for a long turn, in the database", database)
		whole[c.Kind] = own + database
	}
	if whole[kindLegion] > 0 {
		b.aim(under("CPU for a long turn, over the plain loop's", whole[kindLegion]/whole[kindPlain], 1))
	}
	return nil
}

func (b *bench) sampleLongTurn(ctx context.Context, db *database) (cost turnCost, err error) {
	calls, turns := b.shrunk(longTurnCalls), b.shrunk(longTurns)
	measure := func(turn func() error) error {
		if err := turn(); err != nil {
			return err
		}
		runtime.GC()
		ownBefore, databaseBefore := cpuTime(), b.databaseTime(ctx, db)
		err := b.profiler.record(db.contender, func() error {
			return repeat(ctx, 1, times(turns), func(context.Context, int) error { return turn() })
		})
		cost.own = (cpuTime() - ownBefore) / time.Duration(turns)
		cost.database = max(b.databaseTime(ctx, db)-databaseBefore, 0) / time.Duration(turns)
		return err
	}
	seen, err := withProvider(ctx, behaviour{Calls: calls}, func(url string) error {
		switch db.contender.Kind {
		case kindLegion:
			return measureLegion(ctx, db, url, measure)
		case kindDBOS:
			return measureDBOS(ctx, db, url, measure)
		default:
			loop := newSDKLoop(url)
			return measure(func() error { return loop.run(ctx, loop.complete, loop.read) })
		}
	})
	// Each request has all the results before it, so a contender cannot pass by sending less.
	leastBytes := int64((turns + 1) * longPageBytes * calls * (calls + 1) / 2)
	if err == nil && (seen.Requests != (turns+1)*(calls+1) || seen.Bytes < leastBytes) {
		err = fmt.Errorf("the provider got %d requests, with %d bytes", seen.Requests, seen.Bytes)
	}
	return cost, err
}

func measureLegion(ctx context.Context, db *database, url string, measure func(turn func() error) error) error {
	st, err := legionStore(kindLegion, db.address)
	if err != nil {
		return err
	}
	return withRuntime(ctx, st, legion.Limits{}, reader(url, longPageBytes), func(rt *legion.Runtime) error {
		return measure(func() error { return ask(ctx, rt.NewAgent("reader")) })
	})
}

// measureDBOS makes each request and each call of the tool a step.
func measureDBOS(ctx context.Context, db *database, url string, measure func(turn func() error) error) error {
	root, err := newDBOS(ctx, db.address, db.contender.Pool)
	if err != nil {
		return err
	}
	loop := newSDKLoop(url)
	workflow := func(flow dbos.Context, _ int) (string, error) {
		complete := func(_ context.Context, messages []sdkMessage) (sdkReply, error) {
			step := func(ctx context.Context) (sdkReply, error) { return loop.complete(ctx, messages) }
			return dbos.RunAsStep(flow, step)
		}
		read := func(context.Context) (string, error) { return dbos.RunAsStep(flow, loop.read) }
		return lastWord, loop.run(flow, complete, read)
	}
	dbos.RegisterWorkflow(root, workflow, dbos.WithWorkflowName("reader"))
	if err := dbos.Launch(root); err != nil {
		return err
	}
	err = measure(func() error {
		handle, err := dbos.RunWorkflow(root, workflow, 0)
		if err == nil {
			_, err = handle.GetResult()
		}
		return err
	})
	return errors.Join(err, dbos.Shutdown(root, 30*time.Second))
}

// sdkLoop is an agent as OpenAI's own examples write one. It streams, as Legion does.
type sdkLoop struct{ client sdk.Client }

type sdkMessage = sdk.ChatCompletionMessageParamUnion

// sdkReply is what the loop needs of a reply. DBOS stores it.
type sdkReply struct{ Text, CallID, Arguments string }

func newSDKLoop(url string) sdkLoop {
	return sdkLoop{sdk.NewClient(option.WithBaseURL(url), option.WithAPIKey("none"))}
}

func (sdkLoop) run(
	ctx context.Context,
	complete func(context.Context, []sdkMessage) (sdkReply, error), read func(context.Context) (string, error),
) error {
	messages := []sdkMessage{sdk.UserMessage(question)}
	for {
		reply, err := complete(ctx, messages)
		if err != nil || reply.Text == lastWord {
			return err
		}
		result, err := read(ctx)
		if err != nil {
			return err
		}
		call := &sdk.ChatCompletionMessageFunctionToolCallParam{ID: reply.CallID}
		call.Function.Name = "read"
		call.Function.Arguments = reply.Arguments
		said := &sdk.ChatCompletionAssistantMessageParam{
			ToolCalls: []sdk.ChatCompletionMessageToolCallUnionParam{{OfFunction: call}},
		}
		messages = append(messages, sdkMessage{OfAssistant: said}, sdk.ToolMessage(result, reply.CallID))
	}
}

func (sdkLoop) read(context.Context) (string, error) { return page(longPageBytes), nil }

func (l sdkLoop) complete(ctx context.Context, messages []sdkMessage) (sdkReply, error) {
	tool := sdk.ChatCompletionFunctionTool(sdk.FunctionDefinitionParam{
		Name:        "read",
		Description: sdk.String(readDescription),
		Parameters:  sdk.FunctionParameters{"type": "object", "properties": map[string]any{"page": struct{}{}}},
	})
	params := sdk.ChatCompletionNewParams{Model: "bench", Messages: messages}
	params.Tools = append(params.Tools, tool)
	stream := l.client.Chat.Completions.NewStreaming(ctx, params)
	defer stream.Close()
	var whole sdk.ChatCompletionAccumulator
	for stream.Next() {
		whole.AddChunk(stream.Current())
	}
	if len(whole.Choices) == 0 {
		return sdkReply{}, errors.Join(errors.New("the reply is empty"), stream.Err())
	}
	message := whole.Choices[0].Message
	reply := sdkReply{Text: message.Content}
	for _, call := range message.ToolCalls {
		reply.CallID = call.ID
		reply.Arguments = call.Function.Arguments
	}
	return reply, stream.Err()
}

// databaseTime returns the CPU time so far of the server's processes for one database, and of those that serve
// all. It is zero unless the server is on this machine, and that runs Linux.
func (b *bench) databaseTime(ctx context.Context, db *database) (total time.Duration) {
	if b.server.cluster == nil {
		return 0
	}
	const query = `SELECT string_agg(pid::text, ' ') FROM pg_stat_activity
		WHERE pid <> pg_backend_pid() AND (datname IS NULL OR datname = current_database())`
	var pids string
	_ = db.QueryRowContext(ctx, query).Scan(&pids) // A database that fails also fails the turns.
	for pid := range strings.FieldsSeq(pids) {
		stat, _ := os.ReadFile("/proc/" + pid + "/schedstat")
		onCPU, _, _ := strings.Cut(string(stat), " ")
		nanoseconds, _ := strconv.ParseInt(onCPU, 10, 64)
		total += time.Duration(nanoseconds)
	}
	return total
}
