package stored

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/delivery"
	"github.com/legion-go/legion/schedule"
	"github.com/legion-go/legion/store/postgres"
	"github.com/legion-go/legion/test/support/pgtest"
	"github.com/legion-go/legion/workflow"
)

var (
	ann     = legion.Identity{Tenant: "tenant-of-ann", User: "user-named-ann"}
	someKey = base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", 32)))
)

// sources are where text comes from. Each marks what it writes with secret(source).
var sources = []string{
	"message", "metadata", "file", "instructions", "arguments", "result", "long-result", "tool-error", "reply", "task",
	"approval", "unread", "model-error", "input", "step", "signal", "delivery-error", "schedule", "transaction",
}

func secret(source string) string { return "[private-" + source + "]" }

func secrets() (all []string) {
	for _, source := range sources {
		all = append(all, secret(source))
	}
	return all
}

type note struct {
	Text string `json:"text,omitempty"`
}

func returning(name, text string, err error, options ...agent.ToolOption) agent.Tool {
	return agent.Func(name, "A step.", func(context.Context, note) (string, error) { return text, err }, options...)
}

func everything(db database, keys ...string) legion.Config {
	write := returning("write", secret("result"), nil)
	if pg, isPostgres := db.store.(*postgres.Store); isPostgres {
		write = postgres.Tool(pg, "write", "A step.", func(context.Context, pgx.Tx, note) (string, error) {
			return secret("result"), nil
		})
	}
	clerk := &agent.Agent{
		Name:         "clerk",
		Instructions: secret("instructions"),
		DeliverTo:    "mail",
		Agents:       []*agent.Agent{{Name: "helper", Model: at.Script(at.Echo())}},
		Tools: []agent.Tool{
			write,
			returning("read", strings.Repeat(secret("long-result"), 5000), nil),
			returning("break", "", errors.New(secret("tool-error"))),
			returning("pay", "paid", nil, agent.NeedsApproval()),
		},
		Model: at.Script(
			at.Call("write", fmt.Sprintf(`{"text":%q}`, secret("arguments"))), at.Call("read", "{}"),
			at.Call("break", "{}"), at.Call("helper", fmt.Sprintf(`{"task":%q}`, secret("task"))),
			at.Say(secret("reply")), at.Call("pay", "{}"), at.Call("pay", "{}"),
		),
	}
	broken := &agent.Agent{Name: "broken", Model: at.Fail(&agent.ModelError{Err: errors.New(secret("model-error"))})}
	flow := workflow.New("flow", func(w *workflow.Context, _ string) (string, error) {
		_, err := workflow.Step(w, "step", func(context.Context) (string, error) { return secret("step"), nil })
		if err != nil {
			return "", err
		}
		return workflow.Receive[string](w, "go", time.Hour)
	})
	refuse := func(context.Context, delivery.Message) error {
		return agent.NotDone(errors.New(secret("delivery-error")))
	}
	return legion.Config{
		Store:          db.store,
		EncryptionKeys: keys,
		Agents:         []*agent.Agent{clerk, broken},
		Workflows:      []workflow.Definition{flow},
		Channels:       []delivery.Channel{{Name: "mail", Send: refuse}},
		Logger:         slog.New(slog.DiscardHandler),
	}
}

// useEverything has every source write for ann.
func useEverything(t *testing.T, db database, config legion.Config) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	rt := must(legion.Start(ctx, config))
	defer rt.Close()
	forAnn := legion.For(ann)
	chat := rt.Agent("clerk", "chat-of-ann")
	id := must(chat.Call(ctx, secret("message"), forAnn, legion.Key("first"),
		legion.Labels(map[string]string{"case": "label-of-ann"}),
		legion.Metadata(map[string]string{"note": secret("metadata")}),
		legion.Files(agent.File{Name: "a.txt", MediaType: "text/plain", Data: []byte(secret("file"))}),
	)).AgentID
	must(rt.Fork(ctx, must(rt.Fork(ctx, id, 0, "")).AgentID, 0, ""))
	waiting := must(chat.Call(ctx, "pay", forAnn))
	must(0, rt.Deny(ctx, id, waiting.Pending[0].ID, legion.Because(secret("approval"))))
	must(rt.Wait(ctx, id, 2))
	must(chat.Cast(ctx, secret("unread"), forAnn))
	if pg, isPostgres := db.store.(*postgres.Store); isPostgres {
		must(0, pgx.BeginFunc(ctx, db.pool, func(tx pgx.Tx) error {
			_, err := chat.Cast(ctx, secret("transaction"), forAnn, legion.Via(pg.Tx(tx)))
			return err
		}))
	} else {
		must(chat.Cast(ctx, secret("transaction"), forAnn, legion.Via(db.store)))
	}
	if _, err := rt.Execute(ctx, "broken", "go", forAnn); !errors.Is(err, legion.ErrFailed) {
		t.Fatalf("got error %v, want a failure", err)
	}
	flow := must(rt.Execute(ctx, "flow", fmt.Sprintf("%q", secret("input")), forAnn)).AgentID
	must(0, rt.Signal(ctx, flow, "go", secret("signal")))
	must(rt.Wait(ctx, flow, 1))
	must(rt.AddSchedule(ctx, schedule.Schedule{
		Name: "schedule-of-ann", Cron: "@yearly", Agent: "clerk", Message: secret("schedule"), AgentID: id,
	}))
	// The outbox makes no event.
	hasError := func(d legion.Delivery) bool { return d.LastError != "" }
	for !slices.ContainsFunc(must(rt.Deliveries(ctx, legion.DeliveryFilter{})).Items, hasError) {
		time.Sleep(10 * time.Millisecond)
	}
}

// onDemand runs use on a runtime that takes up no work.
func onDemand(t *testing.T, config legion.Config, use func(*legion.Runtime)) {
	config.OnDemand = true
	rt := must(legion.Start(t.Context(), config))
	defer rt.Close()
	use(rt)
}

func TestAnErasureLeavesNothingInADump(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db database) {
		config := everything(db)
		useEverything(t, db, config)
		markers := append(secrets(), ann.Tenant, ann.User, "chat-of-ann", "label-of-ann", "schedule-of-ann")
		equal(t, "what a dump has before", markersIn(db.dump(), markers), markers)
		onDemand(t, config, func(rt *legion.Runtime) {
			erased := must(rt.Erase(t.Context(), legion.Selector{Tenant: &ann.Tenant}))
			equal(t, "the conversations", len(erased.Conversations), 5)
		})
		equal(t, "what a dump has afterwards", markersIn(db.dump(), markers), nil)
	})
}

func TestADumpOfAnEncryptedStoreShowsNothing(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db database) {
		config := everything(db, someKey)
		useEverything(t, db, config)
		equal(t, "what a dump has", markersIn(db.dump(), append(secrets(), someKey, "turn_started")), nil)
		onDemand(t, config, func(rt *legion.Runtime) {
			var export strings.Builder
			must(0, rt.Export(t.Context(), legion.Selector{User: &ann.User}, &export))
			equal(t, "what an export has", markersIn([]byte(export.String()), secrets()), secrets())
		})
		for _, err := range config.StoredCases(t.Context(), legion.CaseFilter{}) {
			must(0, err)
		}
		equal(t, "the runs that would be stranded", must(config.CheckOpenRuns(t.Context())), nil)
	})
}

func TestStreamedTextIsEncryptedBetweenProcesses(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	url := pgtest.URL(t)
	heard := make(chan struct{})
	model := at.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
		req.OnText(secret("reply"))
		select {
		case <-heard:
		case <-ctx.Done():
		}
		return agent.Response{Text: secret("reply")}, nil
	})
	start := func(agents ...*agent.Agent) *legion.Runtime {
		config := legion.Config{Store: must(postgres.FromURL(url)), EncryptionKeys: []string{someKey}, Agents: agents}
		rt := must(legion.Start(ctx, config))
		t.Cleanup(func() { must(0, rt.Close()) })
		return rt
	}
	writer, reader := start(&agent.Agent{Name: "clerk", Model: model}), start()
	tap := must(pgx.Connect(ctx, url))
	defer tap.Close(ctx)
	var announce string
	must(0, tap.QueryRow(ctx, `SELECT prosrc FROM pg_proc WHERE proname = 'legion_v2_announce'`).Scan(&announce))
	must(tap.Exec(ctx, "LISTEN "+pgx.Identifier{strings.Split(announce, "'")[1]}.Sanitize()))

	must(writer.Agent("clerk", "a").Cast(ctx, "go"))
	for e, err := range reader.Events(ctx, "a", 0, legion.WholeReply()) {
		must(0, err)
		if e.Type == "text_delta" {
			equal(t, "what the reader gets", markersIn(e.Data, secrets()), []string{secret("reply")})
			break
		}
	}
	close(heard)
	var payloads string
	for !strings.Contains(payloads, `["text",`) {
		payloads += must(tap.WaitForNotification(ctx)).Payload
	}
	equal(t, "what the server sees", markersIn([]byte(payloads), secrets()), nil)
}
