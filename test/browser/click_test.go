//go:build unix

package browser

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/server"
)

// These tests are of one rule: a click does what the person saw.

func TestNothingMovesUnderThePointer(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	first := a.call("refund", "first", `{"amount":1}`).Pending[0]
	a.call("refund", "second", `{"amount":2}`)
	a.call("refund", "third", `{"amount":3000}`)
	b.open(a.url)
	b.counts(".card", 3)
	at := b.pointAt(cardOf("second"), "Approve")
	stays := isAt(control(cardOf("second"), "Approve"), at)

	// The card above is settled, this one grows above its buttons, and another comes.
	must(0, a.rt.Approve(t.Context(), "first", first.ID, legion.By("ann")))
	b.sees(cardOf("first"), "Approved by ann")
	b.now(stays)
	a.cast("refund", "second", "One\nmore\nthing.")
	b.sees(cardOf("second"), "1 message queued")
	b.now(stays)
	a.call("refund", "fourth", "{}")
	b.counts(".card", 4)
	b.now(stays)

	b.clickAt(at)
	b.sees(cardOf("second"), "Approved by")
	if len(a.state("third").Pending) != 1 || a.runs.Load() > 2 {
		t.Error("another refund was approved")
	}
	b.click("Clear settled")
	b.counts(".card", 2)
}

func TestATapLandsOnTheCardThatItWasAimedAt(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	for _, id := range []string{"first", "second", "third"} {
		a.call("refund", id, "{}")
	}
	b.do(chromedp.EmulateViewport(390, 844, chromedp.EmulateTouch))
	b.open(a.url)
	b.counts(".card", 3)
	placeOf := func(id string) spot {
		return evaluate[spot](b, `(({x, y}) => ({X: x + 20, Y: y + 20}))(`+
			control(cardOf(id), "Approve")+`.getBoundingClientRect())`)
	}
	at := placeOf("second")
	a.cast("refund", "first", strings.Repeat("A line.\n", 14))
	b.sees(cardOf("first"), "1 message queued")
	b.now(isAt(control(cardOf("second"), "Approve"), at))

	// The buttons above and below a card that grows cannot both stay. The tap comes in the same instant.
	hasGrown := fmt.Sprintf("document.querySelector(%q)", cardOf("second")+" .queued")
	b.until(`(new MutationObserver(() => ` + hasGrown + ` &&
		!window.tapped && (window.tapped = true) && ` + control(cardOf("first"), "Approve") + `
			.dispatchEvent(new PointerEvent("click", {pointerType: "touch", bubbles: true, cancelable: true})))
		.observe(document.body, {subtree: true, childList: true}), true)`)
	a.cast("refund", "second", strings.Repeat("A line.\n", 14))
	b.sees(".toast", "that tap was not taken")
	if runs := a.runs.Load(); runs != 0 {
		t.Errorf("%d refunds were made", runs)
	}
}

func TestACancelDoesNotReachANewConversationOfTheSameID(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	a.call("flaky", "c", "Hello")
	b.open(a.url)
	b.click("Cancel turn")
	must(0, a.rt.Delete(t.Context(), "c", legion.Force()))
	a.call("refund", "c", "{}")
	b.sees(".card", "It has been deleted")
	b.click("Cancel the turn")
	b.sees("dialog .failure", "another has its id")
	if len(a.state("c").Pending) != 1 {
		t.Error("the new conversation was cancelled")
	}
}

func TestNothingMovesUnderTheFocus(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	a.call("refund", "first", "{}")
	a.call("refund", "second", "{}")
	b.open(a.url)
	b.write(cardOf("second")+" [name=reason]", "checked")
	const top = `document.activeElement.getBoundingClientRect().top`
	before := evaluate[float64](b, top)
	a.cast("refund", "first", "One\nmore\nthing.")
	b.sees(cardOf("first"), "1 message queued")
	b.now(fmt.Sprintf(`document.activeElement.value === "checked" && Math.abs(%s - %v) < 1`, top, before))
}

func TestTheListOfAgentsHoldsStillUnderThePointer(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	a.call("echo", "old", "Hello")
	b.open(a.url)
	b.sees("main", "Nothing needs you")
	at := b.pointAt("tbody", "old")
	a.call("refund", "new", "{}")
	b.counts(".card", 1)
	b.sees("#agents", "held still")
	b.now(isAt(control("tbody", "old"), at))
	b.moveTo(corner)
	b.counts("tbody tr", 2)
}

func TestACancelEndsOnlyTheTurnThatItWasOpenedOn(t *testing.T) {
	t.Parallel()
	let := make(chan struct{})
	b, a := newTab(t), newApp(t, open, &agent.Agent{Name: "slow", Model: holds(let)})
	a.cast("slow", "c", "First")
	b.open(a.url + "#/agents/c")
	b.click("Cancel turn")
	b.sees("dialog", "Cancel turn 1 of c?")
	b.fits("cancel")
	let <- struct{}{}
	a.cast("slow", "c", "Second")
	b.sees(".message.user", "Second")
	b.click("Cancel the turn")
	b.sees("dialog .failure", "nothing was cancelled")
	close(let)
	if reply, err := a.rt.Wait(t.Context(), "c", 2); err != nil {
		t.Errorf("the second turn gave %+v, %v", reply, err)
	}
}

func TestADenialThatComesTooLateSaysSo(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	request := a.call("refund", "order", "{}").Pending[0]
	b.open(a.url)
	arrived, release := a.hold(isPost)
	b.click("Deny")
	<-arrived
	must(0, a.rt.Approve(t.Context(), "order", request.ID, legion.By("ann")))
	release()
	b.sees(".card", "Your “Deny” came too late, and did not count.", "Approved by ann")
	b.fits("too-late")
}

func TestANewConversationNeverWritesIntoAnOldOne(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	a.call("flaky", "report", "Hello")
	b.open(a.url)
	b.click("New conversation")
	b.write("dialog [name=agent]", "flaky")
	b.write("dialog [name=id]", "report")
	b.write("dialog [name=message]", "Something else")
	b.click("Send")
	b.sees("dialog .failure", "conversation with id report exists")
	b.hasValue("dialog [name=message]", "Something else")
	b.fits("new-conversation")
	if state := a.state("report"); state.Status != legion.Failed || state.Turn != 1 || state.Unread != 0 {
		t.Errorf("it is now %+v", state.Summary)
	}
}

func TestRunningACallAgainAfterACancelTakesASecondThought(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	a.call("charge", "invoice", `{"amount":42}`)
	b.open(a.url)

	// The cancel comes between the look and the click.
	arrived, release := a.hold(isPost)
	b.click("Run it again")
	<-arrived
	must(0, a.rt.Cancel(t.Context(), "invoice"))
	release()
	b.sees(".card .failure", "nothing was decided")
	b.sees(".card", "Its turn was cancelled.")

	b.click("Run it again")
	b.sees("dialog", "although its turn is over")
	b.fits("run-again")
	if runs := a.runs.Load(); runs != 1 {
		t.Fatalf("it ran %d times before anyone confirmed", runs)
	}
	b.click("Run it anyway")
	b.sees(".card", "Let run again")
}

func TestEveryInvisibleCharacterAndEveryTypeShows(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	spelled := map[rune]string{
		0x200e: `\u200e`, 0x200d: `\u200d`, 0x2060: `\u2060`, 0xad: `\u00ad`, 0xe0041: `\u{e0041}`, 0xa0: `\u00a0`,
		0x3164: `\u3164`, 0xfe0f: `\ufe0f`, 0x2028: `\u2028`, 0x85: `\u0085`, 0x2800: `\u2800`, 0xe000: `\ue000`,
	}
	arguments := map[string]any{"text": "250", "number": 250, "na\u200bme": "Zoë 李"}
	for r := range spelled {
		arguments[fmt.Sprintf("%x", r)] = []string{"a" + string(r) + "b"}
	}
	a.call("refund", "order", string(text.Marshal(arguments)))
	b.open(a.url)
	for _, want := range spelled {
		b.sees(".fields dd", "a"+want+"b")
	}
	b.sees(".fields dt", `na\u200bme`)
	b.sees(".fields dd", `"Zoë 李"`)
	const valueOf = `[...document.querySelectorAll(".fields dt")].find((e) => e.innerText === %q).nextSibling.innerText`
	b.now(fmt.Sprintf(valueOf+` === '"250"' && `+valueOf+` === "250"`, "text", "number"))
}

func TestACardNamesItsAgentAndADiscardIsConfirmed(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	a.call("asker", "parcel", "Send it.")
	a.call("notifier", "alert", "The disk is full.")
	b.open(a.url)
	b.sees(cardOf("parcel")+" header", "asker")
	b.sees(cardOf("alert"), "Failed delivery", "notifier", "The reply of turn 1", "The disk is full.")
	b.click("Discard")
	b.sees("dialog", "Discard this delivery to ops?", "The disk is full.")
	b.fits("discard")
	status := func() legion.DeliveryStatus {
		return must(a.rt.Deliveries(t.Context(), legion.DeliveryFilter{})).Items[0].Status
	}
	if got := status(); got != legion.DeliveryFailed {
		t.Fatalf("it is %s before anyone confirmed", got)
	}
	b.click("Discard it")
	b.sees(cardOf("alert"), "Discarded.")
	if got := status(); got != legion.DeliveryDiscarded {
		t.Errorf("it is %s", got)
	}
}

func TestSendAgainDoesNotUndoADiscardThatWasJustMade(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	a.call("notifier", "alert", "Hello")
	b.open(a.url)
	b.sees(".card", "Failed delivery")
	arrived, release := a.hold(isPost)
	b.click("Send again")
	<-arrived
	a.mended.Store(true)
	id := must(a.rt.Deliveries(t.Context(), legion.DeliveryFilter{})).Items[0].ID
	must(0, a.rt.DiscardDelivery(t.Context(), id))
	release()
	b.until(`!document.querySelector("form[aria-busy]")`)
	b.sees(".card", "Discarded.")
	if got := must(a.rt.Deliveries(t.Context(), legion.DeliveryFilter{})).Items[0]; got.Status != "discarded" {
		t.Errorf("it is %s", got.Status)
	}
}

func TestAResumeReachesOnlyTheTurnThatWasSeen(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	a.call("flaky", "report", "First")
	b.open(a.url)
	arrived, release := a.hold(isPost)
	b.click("Resume")
	<-arrived
	a.call("flaky", "report", "Second")
	a.mended.Store(true)
	release()
	b.until(`!document.querySelector("form[aria-busy]")`)
	b.sees(".card", "Turn 1 is over", "Turn 2 stopped")
	if state := a.state("report"); state.Status != legion.Failed {
		t.Errorf("the second turn is %s", state.Status)
	}
}

func TestSigningOutForgetsTheName(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, server.Options{Token: "sesame"})
	a.call("refund", "order", "{}")
	b.open(a.url + "#token=sesame")
	b.write("[name=by]", "ann\t")
	b.click("Sign out")
	b.write("[name=token]", "sesame\r")
	b.hasValue("[name=by]", "")
	b.click("Approve")
	b.sees(".card", "Approved by 127.0.0.1")
}

func TestABlankAnswerSettlesNothing(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	a.call("asker", "parcel", "Send it.")
	a.setFront(func(_ http.ResponseWriter, r *http.Request) bool {
		if isPost(r) {
			t.Error("the answer was sent")
		}
		return false
	})
	b.open(a.url)
	b.write("[name=answer]", "  \r ")
	b.click("Answer")
	b.sees(".failure", "The answer is blank")
}

func TestASubAgentsRequestIsSettledFromItsOwnPage(t *testing.T) {
	t.Parallel()
	pay := agent.Func("pay", "", func(context.Context, struct{}) (string, error) { return "paid", nil },
		agent.NeedsApproval())
	clerk := &agent.Agent{Name: "clerk", Tools: []agent.Tool{pay},
		Model: agenttest.Script(agenttest.Call("pay", "{}"), agenttest.Echo())}
	boss := &agent.Agent{Name: "boss", Agents: []*agent.Agent{clerk},
		Model: agenttest.Script(agenttest.Call("clerk", `{"task":"Pay."}`), agenttest.Say("Done."), agenttest.Echo())}
	b, a := newTab(t), newApp(t, open, boss)
	a.call("boss", "c", "Go.")
	a.cast("boss", "c", "Never mind.")
	b.open(a.url)
	b.clickIn(".card", "clerk")
	b.sees("main", "sub-agent of c")
	b.sees(".card", "pay", "Never mind.")
	b.click("Approve")
	b.sees(".card", "Approved by")
	b.sees(".message", "paid")
}
