package runtime_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/event"
)

// These tests are of what a front end needs in order to show the truth, and to act only on what it showed.

func TestRootsAreListedByWhenTheyBeganToWait(t *testing.T) {
	inWorld(t, func(w *world) {
		pay := newProbe("pay", nil, agent.NeedsApproval())
		p := w.start(testAgent(agenttest.Call("pay", "{}"), pay.Tool))
		requests := map[string]agent.Pending{}
		for _, id := range []string{"a", "b", "c"} {
			requests[id] = must(p.Agent("test", id).Call(w.ctx, "Pay.")).Pending[0]
			w.pass(time.Minute)
		}
		// The first asks anew, and a message to the second is no new request.
		must(0, p.Approve(w.ctx, "a", requests["a"].ID))
		must(p.Agent("test", "b").Cast(w.ctx, "Well?"))
		synctest.Wait()

		orders := map[legion.Order]string{legion.LongestWaitingFirst: "bca", legion.LatestWaitingFirst: "acb"}
		for order, want := range orders {
			got := ""
			for filter := (legion.Filter{Order: order, Limit: 1}); ; {
				page := must(p.List(w.ctx, filter))
				got += page.Items[0].AgentID
				filter.Cursor = page.Next
				if page.Next == "" {
					break
				}
			}
			equal(w, string(order), got, want)
		}
		equal(w, "AskingSince", must(p.Lookup(w.ctx, "b")).AskingSince, requests["b"].Since)
		equal(w, "the totals", must(p.Totals(w.ctx)), legion.Totals{Waiting: 3, Requests: 3})

		_, err := p.List(w.ctx, legion.Filter{Order: "oldest"})
		is(w, err, legion.ErrInvalid)
		otherCursor := must(p.List(w.ctx, legion.Filter{Limit: 1})).Next
		_, err = p.List(w.ctx, legion.Filter{Order: legion.LongestWaitingFirst, Cursor: otherCursor})
		is(w, err, legion.ErrInvalid)
	})
}

func TestAFirstMessageNeverJoinsAConversation(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.start(testAgent(agenttest.Echo()))
		for range 2 {
			equal(w, "the turn", must(w.call(p, "Hello", legion.First(), legion.Key("k"))).Turn, 1)
		}
		_, err := w.call(p, "Hello", legion.First())
		is(w, err, legion.ErrIDTaken)
		equal(w, "the next turn", must(w.call(p, "Hello")).Turn, 2)
	})
}

func TestABlankAnswerIsRefused(t *testing.T) {
	inWorld(t, func(w *world) {
		a := testAgent(agenttest.Script(agenttest.Call("ask_human", `{"question":"Which?"}`), agenttest.Echo()))
		a.AskHuman = true
		p := w.start(a)
		request := must(w.call(p, "Go.")).Pending[0]
		for _, blank := range []string{"", " \r\n\t", "\u00a0\u200b\u3164"} {
			is(w, p.Answer(w.ctx, "a", request.ID, blank), legion.ErrInvalid)
		}
		must(0, p.Answer(w.ctx, "a", request.ID, "0"))
	})
}

func TestARetryThatNamesItsTurnDoesNotFollowACancel(t *testing.T) {
	inWorld(t, func(w *world) {
		pay := newProbe("pay", func(context.Context, int) (string, error) {
			return "", agent.NoAnswer(errors.New("504"))
		})
		a := testAgent(callThenEcho("pay"), pay.Tool)
		first := w.start(a)
		request := must(w.call(first, "Pay.")).Pending[0]
		equal(w, "the outcome of an open turn", request.TurnOutcome, "")
		must(0, first.Close())

		refuses := func(p *process) {
			equal(w, "the outcome", w.show(p, "a").Pending[0].TurnOutcome, "cancelled")
			err := p.Resolve(w.ctx, "a", request.ID, legion.Resolution{Retry: true}, legion.OnlyTurn(1))
			is(w, err, legion.ErrNotRecoverable)
		}
		// The cancel is only stored at first, and is read later.
		watcher := w.startWith(legion.Config{})
		must(0, watcher.Cancel(w.ctx, "a"))
		refuses(watcher)
		second := w.start(a)
		w.pass(time.Minute)
		refuses(second)
		equal(w, "the payments", pay.count(), 1)
	})
}

func TestAResumeCanNameItsTurnAndNeedNotWait(t *testing.T) {
	inWorld(t, func(w *world) {
		mended := false
		p := w.start(testAgent(agenttest.Step(func(ctx context.Context, _ agent.Request) (agent.Response, error) {
			if !mended {
				return agent.Response{}, &agent.ModelError{Err: errors.New("no key")}
			}
			text, err := taking(time.Minute)(ctx, 1)
			return agent.Response{Text: text}, err
		})))
		for range 2 {
			_, err := w.call(p, "Go.")
			is(w, err, legion.ErrFailed)
		}
		mended = true
		_, err := p.Resume(w.ctx, "a", legion.OnlyTurn(1))
		is(w, err, legion.ErrNotRecoverable)

		began := time.Now()
		reply := must(p.Resume(w.ctx, "a", legion.OnlyTurn(2), legion.Detach()))
		equal(w, "the status", reply.Status, legion.Running)
		equal(w, "the time that it took", time.Since(began), 0)
		equal(w, "the reply", w.wait(p).Text, "ok")
	})
}

// streams is a model that streams its own text. An [agenttest.Step] would stream the whole of it once more.
type streams func(context.Context, agent.Request) (agent.Response, error)

func (s streams) Generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	return s(ctx, req)
}

func TestAFollowerCanAskForTheStartOfAReply(t *testing.T) {
	inWorld(t, func(w *world) {
		beginning := "Once upon " + strings.Repeat("é", 3000)
		a := testAgent(streams(func(_ context.Context, req agent.Request) (agent.Response, error) {
			req.OnText(beginning)
			time.Sleep(20 * time.Second)
			req.OnText("a time")
			time.Sleep(20 * time.Second)
			return agent.Response{Text: beginning + "a time"}, nil
		}))
		writer, other := w.start(a), w.start(a)
		w.cast(writer, "Write.")

		follow := func(p *process, options ...legion.EventsOption) *string {
			text := new(string)
			go func() {
				for e := range p.Events(w.ctx, "a", 0, options...) {
					switch data, _ := e.Decode(); data := data.(type) {
					case *event.TextDelta:
						*text += data.Text
					case *event.TurnEnded:
						return
					}
				}
			}()
			w.pass(time.Second)
			return text
		}
		var fromNow, whole []*string
		for _, p := range []*process{writer, other} {
			whole = append(whole, follow(p, legion.WholeReply()))
			fromNow = append(fromNow, follow(p))
			whole = append(whole, follow(p, legion.WholeReply()))
		}
		w.pass(3 * time.Minute)
		for _, text := range fromNow {
			equal(w, "the text from now on", *text, "a time")
		}
		for _, text := range whole {
			equal(w, "whether the text is whole", *text == beginning+"a time", true)
		}
	})
}

func TestEveryProcessKnowsWhichHaveDied(t *testing.T) {
	inWorld(t, func(w *world) {
		leaver, victim, survivor := w.start(), w.start(), w.start()
		must(0, leaver.Close())
		var victimID string
		for _, p := range must(victim.Inspect(w.ctx)).Processes {
			if p.Self {
				victimID = p.ID
			}
		}
		w.lose(victim)
		for _, p := range []*process{survivor, w.start()} {
			deaths := must(p.Inspect(w.ctx)).Deaths
			if len(deaths) != 1 || deaths[0].ID != victimID {
				w.Errorf("the deaths are %+v, want only that of %s", deaths, victimID)
			}
		}
	})
}

func TestAReplyIsStreamedAgainAfterAnEntryThatItOutlasts(t *testing.T) {
	inWorld(t, func(w *world) {
		export := newProbe("export", taking(10*time.Second), agent.Background())
		writes := func(ctx context.Context, req agent.Request) (agent.Response, error) {
			if len(req.Messages) == 1 {
				return agenttest.Call("export", "{}")(ctx, req)
			}
			for _, piece := range []string{"It has ", "begun."} {
				req.OnText(piece)
				time.Sleep(20 * time.Second)
			}
			return agent.Response{Text: "It has begun."}, nil
		}
		a := testAgent(streams(writes), export.Tool)
		writer, other := w.start(a), w.start(a)
		w.cast(writer, "Export.")
		var followers sync.WaitGroup
		for _, p := range []*process{writer, other} {
			followers.Go(func() {
				sinceLastEntry := ""
				for e := range p.Events(w.ctx, "a", 0, legion.WholeReply()) {
					switch data, _ := e.Decode(); data := data.(type) {
					case *event.TextDelta:
						sinceLastEntry += data.Text
						continue
					case *event.ModelReplied:
						if data.Text != "" {
							equal(w, "the text before the reply", sinceLastEntry, data.Text)
							return
						}
					}
					sinceLastEntry = ""
				}
			})
		}
		followers.Wait()
		w.pass(time.Minute)
	})
}
