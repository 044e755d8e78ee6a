package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
)

// picky is a model that refuses what its rule objects to, and records every request.
type picky struct {
	name string
	rule func(agent.Request) *agent.ModelError
	// reply answers what is neither a probe nor a summary. By default it says "fine".
	reply at.Step

	mu       sync.Mutex
	requests []agent.Request
}

func (m *picky) Identity() (provider, model string) { return "test", m.name }

func (m *picky) Generate(ctx context.Context, req agent.Request) (agent.Response, error) {
	m.mu.Lock()
	m.requests = append(m.requests, req)
	m.mu.Unlock()
	if m.rule != nil {
		if refusal := m.rule(req); refusal != nil {
			return agent.Response{}, refusal
		}
	}
	switch {
	case isSummary(req):
		return costing(at.Say("the summary"), 5, 0)(ctx, req)
	case strings.HasPrefix(req.Messages[len(req.Messages)-1].Content, "Reply with the word OK"):
		return costing(at.Say("OK"), 1, 0)(ctx, req)
	case m.reply != nil:
		return m.reply.Generate(ctx, req)
	default:
		return agent.Response{Text: "fine"}, nil
	}
}

// take returns the requests since it was last called.
func (m *picky) take() []agent.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	requests := m.requests
	m.requests = nil
	return requests
}

// takeLast is take for the text of the last request alone.
func (m *picky) takeLast() string {
	requests := m.take()
	return textOf(requests[len(requests)-1])
}

func isSummary(req agent.Request) bool { return strings.HasPrefix(req.Instructions, "Summarise") }

func textOf(req agent.Request) string {
	var b strings.Builder
	for _, m := range req.Messages {
		fmt.Fprintln(&b, m.Content, m.ToolCalls)
	}
	return b.String()
}

func refusing(class agent.ModelError, objects func(agent.Request) bool) func(agent.Request) *agent.ModelError {
	class.Err = errors.New("400 no")
	return func(req agent.Request) *agent.ModelError {
		if objects(req) {
			return &class
		}
		return nil
	}
}

func mentions(word string) func(agent.Request) bool {
	return func(req agent.Request) bool { return strings.Contains(textOf(req), word) }
}

func longerThan(limit int) func(agent.Request) bool {
	return func(req agent.Request) bool { return contentBytes(req) > limit }
}

func imageCounts(messages []agent.Message) (counts []int) {
	for _, m := range messages {
		counts = append(counts, len(m.Images))
	}
	return counts
}

func image(data string) legion.MessageOption {
	return legion.Images(agent.Image{MediaType: "image/png", Data: []byte(data)})
}

// onRequest calls the tool when the user says "call", and otherwise says "fine".
func onRequest(tool string) at.Step {
	return func(ctx context.Context, req agent.Request) (agent.Response, error) {
		if last := req.Messages[len(req.Messages)-1]; last.Role == agent.RoleUser && last.Content == "call" {
			return at.Call(tool, `{"order":17}`)(ctx, req)
		}
		return at.Say("fine")(ctx, req)
	}
}

func TestOnlyTheRefusedImageIsLeftOutAndThatIsPaidForOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		model := &picky{name: "m", rule: refusing(agent.ModelError{BadImage: true}, func(req agent.Request) bool {
			return slices.ContainsFunc(req.Messages, func(m agent.Message) bool {
				return len(m.Images) > 0 && string(m.Images[0].Data) == "bad"
			})
		})}
		p := w.start(testAgent(model))
		must(w.call(p, "first", image("good")))
		reply := must(w.call(p, "second", image("bad")))
		equal(w, "the probe counts", reply.Usage.InputTokens, 1)
		contains(w, model.takeLast(), "second", "1 image(s) left out")

		is(w, p.Close(), nil)
		p = w.start(testAgent(model))
		must(w.call(p, "third", image("good")))
		requests := model.take()
		equal(w, "requests after a restart", len(requests), 1)
		equal(w, "images sent", imageCounts(requests[0].Messages), []int{1, 0, 0, 0, 1})
		s := w.show(p, "a")
		equal(w, "images kept", imageCounts(s.Conversation.Messages), []int{1, 0, 1, 0, 1, 0})
		equal(w, "repairs", s.Repairs, []legion.Repair{
			{Turn: 2, Model: "test:m", Change: "the newest images and PDFs left out", Error: "400 no"},
		})
		equal(w, "log lines", w.log.Lines("WARN", "request repaired", "agent_id=a"), 1)

		is(w, p.Close(), nil)
		other := &picky{name: "other"}
		must(w.call(w.start(testAgent(other)), "fourth"))
		equal(w, "images sent to another model", imageCounts(other.take()[0].Messages), []int{1, 0, 1, 0, 1, 0, 0})
	})
}

func TestAnEmptyAccountChangesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		model := &picky{name: "m"}
		p := w.start(testAgent(model))
		must(w.call(p, "first", image("good")))
		model.take()

		model.rule = refusing(agent.ModelError{Refused: true}, func(agent.Request) bool { return true })
		reply, err := w.call(p, "second", image("good"))
		is(w, err, legion.ErrFailed)
		contains(w, reply.Error, "400 no", "a harmless message with no history was refused too")
		equal(w, "requests", len(model.take()), 2)

		model.rule = nil
		must(w.call(p, "third"))
		equal(w, "images sent", imageCounts(model.take()[0].Messages), []int{1, 0, 1, 0, 0})
		equal(w, "repairs", w.show(p, "a").Repairs, nil)
	})
}

func TestAFilteredMessageFailsItsTurnAloneAndReachesNoFallback(t *testing.T) {
	inWorld(t, func(w *world) {
		model := &picky{name: "m", rule: refusing(agent.ModelError{Filtered: true}, mentions("banned"))}
		spare := &picky{name: "spare"}
		a := testAgent(model)
		a.Fallback = []agent.Model{spare}
		p := w.start(a)
		must(w.call(p, "my name is Ada"))
		model.take()
		reply, err := w.call(p, "banned")
		is(w, err, legion.ErrFailed)
		equal(w, "error", reply.Error, "400 no")
		equal(w, "times that it was sent",
			len(slices.DeleteFunc(model.take(), func(req agent.Request) bool { return !mentions("banned")(req) })), 1)

		equal(w, "next reply", must(w.call(p, "When do you open?")).Text, "fine")
		requests := model.take()
		equal(w, "requests", len(requests), 1)
		contains(w, textOf(requests[0]), "my name is Ada", "left out")
		equal(w, "requests to the fallback", len(spare.take()), 0)
		equal(w, "kept", w.show(p, "a").Conversation.Messages[2].Content, "banned")
	})
}

func TestAFilteredResultLeavesANoteOfWhatWasDone(t *testing.T) {
	inWorld(t, func(w *world) {
		refund := newProbe("refund", func(context.Context, int) (string, error) { return "banned", nil })
		model := &picky{
			rule:  refusing(agent.ModelError{Filtered: true}, mentions("banned")),
			reply: onRequest("refund"),
		}
		p := w.start(testAgent(model, refund.Tool))
		_, err := w.call(p, "call")
		is(w, err, legion.ErrFailed)
		equal(w, "requests", len(model.take()), 2)
		must(w.call(p, "Did it work?"))
		contains(w, model.takeLast(), `refund({"order":17}): done`)
	})
}

func TestATurnThatIsResumedAfterItsRefusalIsKept(t *testing.T) {
	inWorld(t, func(w *world) {
		model := &picky{rule: refusing(agent.ModelError{Filtered: true}, mentions("banned"))}
		p := w.start(testAgent(model))
		_, err := w.call(p, "banned")
		is(w, err, legion.ErrFailed)
		model.rule = nil
		must(p.Resume(w.ctx, "a"))
		must(w.call(p, "next"))
		contains(w, model.takeLast(), "banned")
	})
}

func TestAPolicyThatNowRefusesAnOldTurnDoesNotFailTheNewOne(t *testing.T) {
	inWorld(t, func(w *world) {
		model := &picky{}
		p := w.start(testAgent(model))
		must(w.call(p, "my name is Ada"))
		must(w.call(p, "banned"))
		model.rule = refusing(agent.ModelError{Filtered: true}, mentions("banned"))
		must(w.call(p, "When do you open?"))
		contains(w, model.takeLast(), "my name is Ada", "When do you open?")
	})
}

func TestAnOverflowInUnknownWordsIsSummarised(t *testing.T) {
	inWorld(t, func(w *world) {
		model := &picky{rule: refusing(agent.ModelError{Refused: true}, longerThan(10_000))}
		p := w.start(testAgent(model))
		for i := range 12 {
			must(w.call(p, fmt.Sprint("turn ", i, strings.Repeat(".", 1000))))
		}
		contains(w, model.takeLast(), "the summary", "turn 8", "turn 11")
		equal(w, "refusals, before and after the probe", len(w.events(p, "a", "model_failed")), 2)
	})
}

func TestASummaryThatDidNotHelpReplacesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		model := &picky{rule: refusing(agent.ModelError{Refused: true}, mentions("poison"))}
		p := w.start(testAgent(model))
		for i := range 5 {
			must(w.call(p, fmt.Sprint("turn ", i, strings.Repeat(".", 1000))))
		}
		_, err := w.call(p, "poison")
		is(w, err, legion.ErrFailed)
		if len(w.events(p, "a", "summarized")) == 0 {
			w.Fatal("no summary was tried")
		}
		is(w, p.Close(), nil)
		must(w.call(w.start(testAgent(model)), "next"))
		sent := model.takeLast()
		contains(w, sent, "turn 0", "turn 4")
		lacks(w, sent, "the summary")
	})
}

func TestOnlyAWholeSummaryReplacesHistory(t *testing.T) {
	for _, cutSummaries := range []int{1, 100} {
		t.Run(fmt.Sprint(cutSummaries, " cut"), func(t *testing.T) {
			inWorld(t, func(w *world) {
				var last agent.Request
				asked := 0
				a := testAgent(at.Step(func(_ context.Context, req agent.Request) (agent.Response, error) {
					if !isSummary(req) {
						last = req
						return agent.Response{Text: "fine"}, nil
					}
					asked++
					if asked <= cutSummaries {
						usage := agent.Usage{OutputTokens: 4}
						return agent.Response{Text: "The customer wants to", Truncated: true, Usage: usage}, nil
					}
					return agent.Response{Text: "a whole summary"}, nil
				}))
				a.ContextTokens = 1000
				p := w.start(a)
				for range 4 {
					must(w.call(p, strings.Repeat("x", 1200)))
				}
				equal(w, "summaries asked for", asked, 2)
				lacks(w, textOf(last), "The customer wants to")
				equal(w, "summarised", strings.Contains(textOf(last), "a whole summary"), cutSummaries == 1)
				equal(w, "tokens", w.show(p, "a").Usage.OutputTokens, int64(4*min(cutSummaries, 2)))
			})
		})
	}
}

func TestARepairGoesOnAfterACrashAndCountsTowardTheTurnsTokens(t *testing.T) {
	inWorld(t, func(w *world) {
		hasImage := func(req agent.Request) bool { return slices.Max(imageCounts(req.Messages)) > 0 }
		model := &picky{rule: refusing(agent.ModelError{Refused: true}, hasImage)}
		model.reply = func(ctx context.Context, _ agent.Request) (agent.Response, error) {
			<-ctx.Done()
			return agent.Response{}, ctx.Err()
		}
		p := w.start(testAgent(model))
		w.cast(p, "look", image("any"))
		w.lose(p)
		equal(w, "requests before the crash", len(model.take()), 4)

		model = &picky{rule: model.rule}
		a := testAgent(model)
		p = w.start(a)
		equal(w, "reply", w.wait(p).Text, "fine")
		equal(w, "requests after it", len(model.take()), 1)

		is(w, p.Close(), nil)
		a.MaxTurnTokens, model.reply = 1, at.Call("look", "")
		reply, err := w.call(w.start(a), "look again", image("any"))
		is(w, err, legion.ErrFailed)
		contains(w, reply.Error, "max_turn_tokens")
	})
}

func cutOff(text string) at.Step {
	return func(context.Context, agent.Request) (agent.Response, error) {
		return agent.Response{Text: text, Truncated: true}, nil
	}
}

func TestAReplyThatWasCutOffIsMarkedForEveryoneWhoReadsIt(t *testing.T) {
	inWorld(t, func(w *world) {
		model := at.Script(cutOff("The refund is not"), at.Say("fine"))
		child := &agent.Agent{Name: "child", Model: cutOff("The refund is not")}
		parent := &agent.Agent{
			Name:   "parent",
			Model:  at.Script(at.Call("child", `{"task":"check"}`), at.Echo()),
			Agents: []*agent.Agent{child},
		}
		p := w.start(testAgent(model), parent, child)

		equal(w, "the reply", must(w.call(p, "go", legion.Key("k"))).Truncated, true)
		equal(w, "the reply, asked for again", must(w.call(p, "go", legion.Key("k"))).Truncated, true)
		equal(w, "the message", w.show(p, "a").Conversation.Messages[1].Truncated, true)
		equal(w, "the next reply", must(w.call(p, "and?")).Truncated, false)
		contains(w, textOf(lastRequest(model)), "cut off")

		contains(w, must(p.Agent("parent", "b").Call(w.ctx, "go")).Text, "cut off", "The refund is not")

		_, err := p.Pipeline(w.ctx, "c", legion.Job{Agent: "child", Message: "go"}, legion.Job{Agent: "test"})
		is(w, err, legion.ErrFailed)
		contains(w, err.Error(), "cut off")
	})
}

func TestAStructuredReplyThatWasCutOffIsNeverAccepted(t *testing.T) {
	inWorld(t, func(w *world) {
		a := testAgent(at.Script(cutOff("12"), at.Say("1250")))
		a.OutputSchema = []byte(`{"type":"integer"}`)
		equal(w, "reply", must(w.call(w.start(a), "go")).Text, "1250")
	})
}

func TestFilesReachTheModelAsUTF8OrAreRefusedWithTheCause(t *testing.T) {
	inWorld(t, func(w *world) {
		model := &picky{}
		p := w.start(testAgent(model))
		for _, file := range []agent.File{
			{MediaType: "text/csv", Data: []byte("café")},
			{MediaType: "Text/CSV", Data: []byte("\xef\xbb\xbfcafé")},
			{MediaType: "text/csv", Data: []byte("\xff\xfec\x00a\x00f\x00\xe9\x00")},
			{MediaType: "text/csv; charset=ISO-8859-1", Data: []byte("caf\xe9")},
		} {
			must(w.call(p, "", legion.Files(file)))
			messages := model.take()[0].Messages
			equal(w, "the file", messages[len(messages)-1].Files, []agent.File{
				{MediaType: "text/csv", Data: []byte("café")},
			})
		}
		for cause, file := range map[string]agent.File{
			"not UTF-8":  {Name: "a.csv", MediaType: "text/csv", Data: []byte("caf\xe9")},
			"save it as": {Name: "a.csv", MediaType: "text/csv", Data: []byte("c\x00a\x00")},
			"charset":    {Name: "a.csv", MediaType: "text/csv; charset=klingon", Data: []byte("x")},
			"media type": {Name: "a.csv", Data: []byte("x")},
		} {
			_, err := w.call(p, "read", legion.Files(file))
			is(w, err, legion.ErrInvalid)
			contains(w, err.Error(), cause, "a.csv")
		}
		_, err := w.call(p, "read", legion.Files(agent.File{MediaType: "application/pdf", Data: make([]byte, 17<<20)}))
		is(w, err, legion.ErrTooLarge)
	})
}
