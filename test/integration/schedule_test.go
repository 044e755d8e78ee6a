//go:build unix

package integration

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/test/support/fakeopenai"
)

func TestEachTickFiresOnceAlthoughServersAreKilled(t *testing.T) {
	const schedules, rounds = 12, 4
	config := longLease + "agents: {clerk: {model: 'local:m'}}\nschedules:\n"
	for i := range schedules {
		conversation := ""
		if i%2 == 0 {
			conversation = fmt.Sprint(", agent_id: c", i)
		}
		const format = "  s%d: {every: 1s, agent: clerk, message: Go., missed: all, overlap: queue%s}\n"
		config += fmt.Sprintf(format, i, conversation)
	}
	onEachStore(t, func(t *testing.T, store string) {
		asked := make(chan struct{})
		model := newModel(t, func(fakeopenai.Request) fakeopenai.Reply {
			select {
			case asked <- struct{}{}:
			default:
			}
			return fakeopenai.Reply{Text: "Done."}
		})
		p := newProject(t, store, model.URL, config)
		servers := []*process{p.serve(), p.serve()}
		began := time.Now()
		for round := range rounds {
			// All the schedules fire on the second. When the first of them reaches the model, the rest are under way.
			time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
			await(t, asked, "a tick")
			victims := servers[round%2:]
			for _, server := range victims {
				server.kill()
			}
			for i := range victims {
				victims[i] = p.serve()
			}
		}

		ended := time.Now()
		var ticks map[string][]time.Time
		eventually(t, "every schedule to catch up", func() bool {
			ticks = ticksIn(servers[0])
			caughtUp := 0
			for _, times := range ticks {
				if times[len(times)-1].After(ended) {
					caughtUp++
				}
			}
			return caughtUp == schedules
		})
		for name, times := range ticks {
			if times[0].After(began.Add(time.Second)) {
				t.Errorf("%s was stored by %v, but first fired for %v", name, began, times[0])
			}
			for i := 1; i < len(times); i++ {
				if times[i].Sub(times[i-1]) != time.Second {
					t.Errorf("%s fired for %v, and next for %v", name, times[i-1], times[i])
				}
			}
		}
	})
}

// ticksIn returns, by schedule and in order, the time of each tick that has started a turn.
func ticksIn(server *process) map[string][]time.Time {
	ticks := map[string][]time.Time{}
	var conversations legion.Page[legion.Summary]
	server.get("/chat?limit=1000", &conversations)
	for _, c := range conversations.Items {
		var journal legion.Page[legion.Event]
		server.get("/chat/"+c.AgentID+"/journal?limit=1000", &journal)
		for _, e := range journal.Items {
			var started event.TurnStarted
			if e.Type != started.Type() {
				continue
			}
			if err := json.Unmarshal(e.Data, &started); err != nil {
				server.t.Fatal(err)
			}
			due, err := time.Parse(time.RFC3339, started.Metadata["scheduled_at"])
			if err != nil {
				server.t.Fatal(err)
			}
			name := started.Metadata["schedule"]
			ticks[name] = append(ticks[name], due)
		}
	}
	for _, times := range ticks {
		slices.SortFunc(times, time.Time.Compare)
	}
	return ticks
}
