//go:build unix

package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/server"
)

// These tests are of one rule: nothing typed is lost, and nothing freezes.

// sendHeld sends a message from a conversation's page. The server holds the request until release is called.
func sendHeld(t *testing.T, message string) (b *tab, release func()) {
	t.Helper()
	b, a := newTab(t), newApp(t, open)
	a.call("echo", "c", "Hello")
	b.open(a.url + "#/agents/c")
	arrived, release := a.hold(isPost)
	b.write("[name=message]", message+"\r")
	<-arrived
	return b, release
}

func TestWhatIsTypedWhileAMessageIsSentStays(t *testing.T) {
	t.Parallel()
	b, release := sendHeld(t, "First.")
	b.press("And then")
	release()
	b.sees(".message.user", "First.")
	b.hasValue("[name=message]", "And then")
}

func TestAKeyPressedAsASendEndsDoesNotBringTheMessageBack(t *testing.T) {
	t.Parallel()
	b, release := sendHeld(t, "First.")
	b.press("And")

	// From here on no frame comes, so the next keys fall between the answer and the frame that would follow it.
	b.now(`window.requestAnimationFrame = () => 0`)
	release()
	b.until(`!JSON.stringify(sessionStorage).includes("First.")`)
	b.press(" then")
	b.now(`document.querySelector("[name=message]").value === "And then"`)
}

func TestWhatIsTypedOutlastsOtherCardsPagesAndSignIns(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, server.Options{Token: "sesame"})
	a.call("asker", "parcel", "Send it.")
	const answer = "[name=answer]"
	b.open(a.url + "#token=sesame")
	b.write(answer, "The office")
	for n := range 22 {
		a.call("refund", fmt.Sprint("order-", n), "{}")
	}
	b.counts(".card", 23)
	b.hasValue(answer, "The office")

	b.clickIn(cardOf("parcel"), "parcel")
	b.write("[name=message]", "half typed")
	b.hasValue(answer, "The office")
	b.click("Cluster")
	b.sees("h1", "Cluster")
	b.open(a.url + "#/agents/parcel")
	b.hasValue("[name=message]", "half typed")

	// The server's token changes, so the one that the tab has is refused.
	a.setFront(func(_ http.ResponseWriter, r *http.Request) bool {
		newTokens := map[string]string{"Bearer barley": "Bearer sesame"}
		r.Header.Set("Authorization", newTokens[r.Header.Get("Authorization")])
		return false
	})
	b.write("[name=token]", "barley\r")
	b.hasValue("[name=message]", "half typed")
	b.hasValue(answer, "The office")
}

func TestTryingAgainAfterALostAnswerDoesNothingTwice(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	a.call("echo", "c", "Hello")
	b.open(a.url + "#/agents/c")
	a.loseAnswers()
	b.write("[name=message]", "Refund 480")
	b.click("Send")
	b.sees(".failure", "safe to try again")
	a.clearFront()
	b.open(a.url + "#/agents/c")
	b.hasValue("[name=message]", "Refund 480")
	b.click("Send")
	b.hasValue("[name=message]", "")

	a.loseAnswers()
	b.click("Fork")
	b.click("Create the fork")
	b.sees("dialog .failure", "safe to try again")
	a.clearFront()
	b.click("Create the fork")
	b.sees(".conversation", "Forked from c")
	all := must(a.rt.List(t.Context(), legion.Filter{})).Items
	if original := a.state("c"); len(all) != 2 || original.Turn+original.Unread != 2 {
		t.Errorf("there are %d conversations, and the first has %d turns", len(all), original.Turn)
	}
}

func TestTheMessageBoxWarnsOfAFailedTurnEvenWhenItHasText(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	a.call("flaky", "c", "Hello")
	b.open(a.url + "#/agents/c")
	b.write("[name=message]", "And")
	b.sees(".composer", "A message abandons the failed turn")
	b.fits("failed")
}

func TestResumingSlowRunsFreezesNothing(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	failsThenHolds := func(ctx context.Context, req agent.Request) (agent.Response, error) {
		if !mended.Load() {
			return agent.Response{}, &agent.ModelError{Err: errors.New("the API key is not valid")}
		}
		return holds(t.Context().Done())(ctx, req)
	}
	b, a := newTab(t), newApp(t, open, &agent.Agent{Name: "slow", Model: agenttest.Step(failsThenHolds)})
	const runs = 7
	for n := range runs {
		a.call("slow", fmt.Sprint("c", n), "Go.")
	}
	mended.Store(true)
	b.open(a.url)
	for n := range runs {
		b.clickIn(cardOf(fmt.Sprint("c", n)), "Resume")
	}
	b.counts(openCards, 0)
	a.call("refund", "order", "{}")
	b.sees(cardOf("order"), "Approval")
}

// anotherWindow opens one that shares this one's connections to the server.
func (b *tab) anotherWindow() *tab {
	other := &tab{TB: b.TB}
	ctx, closeWindow := chromedp.NewContext(b.ctx, chromedp.WithNewWindow(true))
	b.Cleanup(closeWindow)
	other.ctx = ctx
	return other
}

func TestSevenPagesOfAgentsAreAllLive(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	var sockets atomic.Int64
	a.setFront(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Upgrade") != "" {
			sockets.Add(1)
		}
		return false
	})
	a.cast("writer", "c", "Hello")
	windows := []*tab{b}
	for len(windows) < 7 {
		windows = append(windows, b.anotherWindow())
	}
	for _, window := range windows {
		window.open(a.url + "#/agents/c")
		window.sees(".draft", "Once upon")
	}
	if got := sockets.Load(); got != int64(len(windows)) {
		t.Errorf("%d windows made %d live connections", len(windows), got)
	}
	close(a.finish)
	for _, window := range windows {
		window.sees(".message", "Once upon a time")
	}
}
