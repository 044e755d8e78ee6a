package runtime_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
)

// These tests are about what a repair must not cost.

func withMoreImagesThan(most int) func(agent.Request) bool {
	return func(req agent.Request) bool {
		total := 0
		for _, n := range imageCounts(req.Messages) {
			total += n
		}
		return total > most
	}
}

func TestARefusalThatPassesByItselfLosesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		for _, class := range []agent.ModelError{{Refused: true}, {BadImage: true}} {
			model := &picky{}
			p := w.start(testAgent(model))
			must(w.call(p, "my order is 1017", image("any")))
			refusals := 0
			model.rule = refusing(class, func(agent.Request) bool {
				refusals++
				return refusals == 1
			})
			must(w.call(p, "Which is my order?"))
			contains(w, model.takeLast(), "1017")
			equal(w, "repairs", w.show(p, "a").Repairs, nil)
			is(w, p.Close(), nil)
		}
	})
}

func TestALimitThatOneSummaryUsesUpDoesNotStopEveryTurn(t *testing.T) {
	inWorld(t, func(w *world) {
		model := &picky{rule: refusing(agent.ModelError{TooLong: true}, longerThan(10_000))}
		a := testAgent(model)
		a.MaxTurnTokens = 1
		p := w.start(a)
		for i := range 12 {
			must(w.call(p, fmt.Sprint("turn ", i, strings.Repeat(".", 1000))))
		}
		equal(w, "summaries", len(w.events(p, "a", "summarized")), 1)
	})
}

func TestAFirewallThatObjectsToOneMessageDoesNotFailTheNext(t *testing.T) {
	inWorld(t, func(w *world) {
		model := &picky{rule: refusing(agent.ModelError{}, mentions("DROP TABLE"))}
		p := w.start(testAgent(model))
		must(w.call(p, "my name is Ada"))
		_, err := w.call(p, "What does DROP TABLE do?")
		is(w, err, legion.ErrFailed)
		equal(w, "requests", len(model.take()), 2)
		must(w.call(p, "When do you open?"))
		contains(w, model.takeLast(), "my name is Ada", "When do you open?")
	})
}

func TestAWrongKeyLosesNoMessageHoweverOftenItFails(t *testing.T) {
	inWorld(t, func(w *world) {
		model := &picky{rule: always(agent.ModelError{})}
		p := w.start(testAgent(model))
		for _, message := range []string{"first", "second", "third"} {
			_, err := w.call(p, message)
			is(w, err, legion.ErrFailed)
		}
		equal(w, "requests, with a probe in each later turn", len(model.take()), 5)
		model.rule = nil
		must(w.call(p, "fourth"))
		contains(w, model.takeLast(), "first", "second", "third")
	})
}

func TestATextFileOutlastsTheImageBesideIt(t *testing.T) {
	hasFile := func(req agent.Request) bool {
		return slices.ContainsFunc(req.Messages, func(m agent.Message) bool { return len(m.Files)+len(m.Images) > 0 })
	}
	inWorld(t, func(w *world) {
		for _, objection := range []func(agent.Request) bool{withMoreImagesThan(0), hasFile} {
			model := &picky{rule: refusing(agent.ModelError{BadImage: true}, objection)}
			csv := legion.Files(agent.File{Name: "paid.csv", MediaType: "text/csv", Data: []byte("1017,yes")})
			must(w.start(testAgent(model)).Execute(w.ctx, "test", "Is it paid?", csv, image("any")))
			requests := model.take()
			sent := requests[len(requests)-1].Messages[0]
			for _, file := range sent.Files {
				sent.Content += string(file.Data)
			}
			contains(w, sent.Content, "1017,yes", "1 image(s) left out")
		}
	})
}

func TestUnderACapOnImagesTheNewestIsKept(t *testing.T) {
	inWorld(t, func(w *world) {
		model := &picky{rule: refusing(agent.ModelError{BadImage: true}, withMoreImagesThan(2))}
		p := w.start(testAgent(model))
		for range 5 {
			must(w.call(p, "look", image("any")))
			requests := model.take()
			counts := imageCounts(requests[len(requests)-1].Messages)
			equal(w, "images of the new message", counts[len(counts)-1], 1)
		}
	})
}

func TestARefusedArgumentCostsNoEarlierTurn(t *testing.T) {
	inWorld(t, func(w *world) {
		refund := newProbe("refund", nil)
		model := &picky{
			rule:  refusing(agent.ModelError{Refused: true}, mentions(`"order"`)),
			reply: onRequest("refund"),
		}
		p := w.start(testAgent(model, refund.Tool))
		must(w.call(p, "my name is Ada"))
		must(w.call(p, "call"))
		contains(w, model.takeLast(), "my name is Ada", "refund, 1 call(s): done")
		equal(w, "refunds", refund.count(), 1)
	})
}

func TestAServerThatRefusesItsOwnReasoningIsSentNoMore(t *testing.T) {
	inWorld(t, func(w *world) {
		model := &picky{rule: refusing(agent.ModelError{Refused: true}, func(req agent.Request) bool {
			return slices.ContainsFunc(req.Messages, func(m agent.Message) bool { return m.Opaque != nil })
		})}
		model.reply = func(context.Context, agent.Request) (agent.Response, error) {
			return agent.Response{Text: "fine", Opaque: []byte(`"hm"`)}, nil
		}
		var requests []int
		for range 5 {
			p := w.start(testAgent(model))
			must(w.call(p, "hello"))
			is(w, p.Close(), nil)
			requests = append(requests, len(model.take()))
		}
		equal(w, "requests in each turn", requests, []int{1, 4, 4, 1, 1})
	})
}

func TestATurnThatOnlyAFallbackRefusedIsStillSeenByTheFirstModel(t *testing.T) {
	inWorld(t, func(w *world) {
		first := &picky{name: "first", rule: always(agent.ModelError{OutOfQuota: true})}
		small := &picky{name: "small", rule: refusing(agent.ModelError{TooLong: true}, longerThan(4000))}
		p := w.start(chain(first, small))
		must(w.call(p, "hello"))
		_, err := w.call(p, "the contract"+strings.Repeat(".", 5000))
		is(w, err, legion.ErrFailed)
		small.take()
		must(w.call(p, "hello"))
		equal(w, "requests to the fallback", len(small.take()), 1)
		first.rule = nil
		must(w.call(p, "Try again."))
		contains(w, first.takeLast(), "the contract")
	})
}

func TestAForkFromBeforeARepairHasAllThatItLeftOut(t *testing.T) {
	inWorld(t, func(w *world) {
		model := &picky{}
		p := w.start(testAgent(model))
		must(w.call(p, "my order is 1017"))
		model.rule = refusing(agent.ModelError{Refused: true}, mentions("1017"))
		must(w.call(p, "hello"))
		lacks(w, model.takeLast(), "1017")
		model.rule = nil
		must(p.Fork(w.ctx, "a", 1, "b"))
		must(p.Agent("test", "b").Call(w.ctx, "hello"))
		contains(w, model.takeLast(), "1017")
	})
}
