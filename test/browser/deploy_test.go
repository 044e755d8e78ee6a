//go:build unix

package browser

import (
	"context"
	"errors"
	"log/slog"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/delivery"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/server"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/memory"
)

// callEarlierRelease has a process that defines only the agent a take one message for "c", and exit.
func callEarlierRelease(t *testing.T, st store.Store, a *agent.Agent, channels ...delivery.Channel) legion.Reply {
	old := must(legion.Start(t.Context(), legion.Config{
		Store:    st,
		Logger:   slog.New(slog.DiscardHandler),
		Agents:   []*agent.Agent{a},
		Channels: channels,
	}))
	reply := must(old.Agent(a.Name, "c").Call(t.Context(), "Hello"))
	must(0, old.Close())
	return reply
}

func TestWorkThatNoProcessDefinesSaysWhyItIsStalled(t *testing.T) {
	t.Parallel()
	b, st := newTab(t), memory.New()
	model := agenttest.Call("ask_human", `{"question":"Which address?"}`)
	pager := delivery.Channel{Name: "pager", Send: func(context.Context, delivery.Message) error {
		return agent.TryLater(errors.New("too busy"), time.Hour)
	}}
	retired := &agent.Agent{Name: "retired", AskHuman: true, Model: model, DeliverTo: "pager"}
	request := callEarlierRelease(t, st, retired, pager).Pending[0]
	a := newAppOn(t, st, open)
	must(0, a.rt.Answer(t.Context(), "c", request.ID, "Home"))

	b.open(a.url)
	b.sees(".card", "waits for a process", "No live process defines the agent retired")
	b.sees(".card", "Stalled delivery", "No live process has the channel pager")
	b.sees("tbody tr", "retired", "stalled")
	b.fits("stalled-cards")
	b.click("Discard")
	b.click("Discard it")
	b.sees(".card", "Discarded.")
	b.open(a.url + "#/agents/c")
	b.sees(".note", "Stalled", "No live process defines the agent retired")
	b.sees(".call", "Decision stored")
	b.sees(".composer", "This program does not define the agent retired, so")
	b.fits("stalled-note")
}

func TestTheClusterPageListsRecentFaults(t *testing.T) {
	t.Parallel()
	a, b := newApp(t, open), newTab(t)
	must(a.rt.Agent("echo", "c").Call(t.Context(), "Hello"))
	if _, err := a.rt.Journal(t.Context(), "c", 99, 1); !errors.Is(err, legion.ErrRewound) {
		t.Fatalf("got %v, want ErrRewound", err)
	}
	b.open(a.url + "#/cluster")
	b.sees(".panel", "Faults in the last 15 minutes", "A follower is ahead of the journal",
		"c · memory: · the journal of c has no entry 99")
	b.sees(".panel", "1 step in this process")
	b.sees(".panel", "Limits", "running_turns", "10,000")
	b.fits("faults")
}

func TestAConversationNotesWhereItsDefinitionChanged(t *testing.T) {
	t.Parallel()
	b, st := newTab(t), memory.New()
	callEarlierRelease(t, st, &agent.Agent{Name: "echo", Model: agenttest.Echo(), Instructions: "Be brief."})
	callEarlierRelease(t, st, &agent.Agent{
		Name: "echo", Model: agenttest.Echo(), Instructions: "Be kind.", AskHuman: true,
	})
	a := newAppOn(t, st, open)
	b.open(a.url + "#/agents/c")
	b.sees(".note", "From here on: instructions changed, tool ask_human added", "Be kind.")
	b.counts(".note", 1)
	b.fits("definition")
}

func TestASweepSaysWhatItLeftAndWhatIsInProgress(t *testing.T) {
	t.Parallel()
	b, st := newTab(t), memory.New()
	thinking := make(chan struct{}, 3)
	thinks := agenttest.Step(func(ctx context.Context, req agent.Request) (agent.Response, error) {
		thinking <- struct{}{}
		return holds(t.Context().Done())(ctx, req)
	})
	kept, retired := &agent.Agent{Name: "kept", Model: thinks}, &agent.Agent{Name: "retired", Model: thinks}
	config := legion.Config{
		Store:         st,
		ShutdownGrace: time.Millisecond,
		Logger:        slog.New(slog.DiscardHandler),
		Agents:        []*agent.Agent{kept, retired},
	}
	old := must(legion.Start(t.Context(), config))
	for _, a := range config.Agents {
		must(old.Agent(a.Name, a.Name).Cast(t.Context(), "Hello"))
		<-thinking
	}
	must(0, old.Close())

	config.Agents = []*agent.Agent{kept}
	config.Recovery = &recovery.Config{}
	rt := must(legion.Start(t.Context(), config))
	web := httptest.NewServer(must(server.New(rt, open)))
	t.Cleanup(func() {
		_ = rt.Close()
		web.Close()
	})
	b.open(web.URL + "/#/cluster")
	b.sees("td", "1 in progress", "1 left for another process")
	b.lacks("main", "Nothing to recover")
	b.fits("sweeps")
}
