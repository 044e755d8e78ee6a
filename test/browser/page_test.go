//go:build unix

package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/server"
)

func TestEverythingIsSettledOnTheFirstScreen(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	a.cast("refund", "order-7", `{"order":9007199254740993,"to":{"card":"visa"}}`)
	a.cast("refund", "order-7", "Wait, I found the parcel.")
	a.cast("asker", "parcel-3", "Send it.")
	a.cast("charge", "invoice-12", `{"amount":42}`)
	a.cast("flaky", "report-9", "Hello")
	a.cast("notifier", "alert-1", "Hello")
	b.open(a.url + "/")
	b.counts(openCards, 5)
	b.sees(
		".card",
		"9007199254740993",
		"Wait, I found the parcel.",
		"Which address",
		"connection reset",
		"the API key is not valid",
		"410 Gone",
	)
	b.sees(".key", must(a.rt.Show(t.Context(), "invoice-12")).Pending[0].Key)
	b.fits("home")

	b.write("[name=result]", "{paid")
	b.click("It took effect")
	b.sees(".failure", "must be JSON")
	b.write("[name=result]", strings.Repeat("\b", len("{paid"))+`"paid"`)
	b.click("It took effect")
	b.counts(openCards, 4)
	a.replies("invoice-12", "paid")

	b.write("[name=answer]", "The office")
	b.click("Answer")
	b.counts(openCards, 3)
	a.replies("parcel-3", "The office")

	b.write(cardOf("order-7")+" [name=reason]", "it was found")
	b.click("Deny")
	b.counts(openCards, 2)
	if got := must(a.rt.Wait(t.Context(), "order-7", 1)).Text; !strings.Contains(got, "it was found") {
		t.Errorf("the model was told %q", got)
	}

	a.cast("notifier", "alert-2", "Hello")
	b.counts(openCards, 3)
	b.clickIn(cardOf("alert-1"), "Discard")
	b.click("Discard it")
	b.counts(openCards, 2)
	b.sees(".card", "alert-2")

	a.mended.Store(true)
	b.click("Resume")
	b.counts(openCards, 1)
	a.replies("report-9", "mended")
	b.click("Send again")
	b.sees(cardOf("alert-2"), "It has arrived.")
	b.sees(cardOf("report-9"), "Turn 1 is over")
	b.sees(cardOf("parcel-3"), "Answered")
	b.fits("settled")
	b.click("Clear settled")
	b.sees("main", "Nothing needs you")
}

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	inert := func() {
		b.until(`!window.ran && !document.querySelector("main img, main script, [href^=javascript]")`)
	}
	a.cast("refund", "x", string(text.Marshal(map[string]string{hostile: hostile, "to": "a\u202eb"})))
	a.cast("refund", "x", hostile)
	b.open(a.url + "/")
	for _, place := range []string{"dt", "dd", "blockquote"} {
		b.sees(place, hostile)
	}
	b.sees("dd", `a\u202eb`)
	inert()
	b.click("Approve")
	b.counts(openCards, 0)
	b.click("x")
	b.write("summary", "\r")
	for _, place := range []string{".call pre", ".message.user", ".message:not(.user)"} {
		b.sees(place, hostile)
	}
	inert()

	// The policy would stop markup even if the page's code let it through.
	b.until(`(() => { try { document.body.innerHTML = "<b>" } catch { return true } })()`)
	b.open(a.url + "/#/agents/<b>nobody")
	b.sees("main", "There is no such agent")
	if faults := b.takeFaults(); len(faults) != 1 || !strings.Contains(faults[0], "TrustedHTML") {
		t.Errorf("want only that breach to be reported, got %q", faults)
	}
}

func TestChatStreamCancelAndFork(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	b.open(a.url + "#/agents/user:1@app") // With no trailing slash.
	b.sees("main", "There is no such agent")
	a.cast("writer", "user:1@app", "First")
	b.click("Cancel turn")
	b.write("dialog [name=reason]", "too slow")
	b.click("Cancel the turn")
	b.sees(".note", "too slow")

	b.write("[name=message]", "Second\r")
	b.sees(".draft", "Once upon")
	b.write("[name=message]", "half typed")
	close(a.finish)
	b.sees(".message:not(.draft)", "Once upon a time")
	b.sees(".title", "Idle")
	b.until(`document.activeElement.value === "half typed" && !document.querySelector(".draft")`)

	b.click("Fork")
	b.write("dialog [name=id]", "copy:1\r")
	b.sees("h1", "copy:1")
	b.sees(".conversation", "Once upon a time", "Forked from user:1@app")
}

func TestSigningIn(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, server.Options{Token: "sesame", ChatToken: "chat"})
	a.cast("echo", "secret-1", "Hello")
	for token, message := range map[string]string{
		"barley": "not this server's token",
		"sésame": "not this server's token",
		"chat":   "use the server's token",
	} {
		b.open(a.url)
		b.write("[name=token]", token+"\r")
		b.sees(".failure", message)
	}
	b.fits("sign-in")
	b.open(a.url)
	b.write("[name=token]", "sesame\r")
	b.sees("td", "secret-1")
	b.open(a.url + "/")
	b.sees("td", "secret-1")
	b.click("Sign out")
	b.until(`sessionStorage.length === 0 && localStorage.length === 0 && !document.querySelector("td")`)
}

func TestALinkSignsInAndLeavesNoToken(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, server.Options{Token: "se/sa+me"})
	a.cast("echo", "secret-1", "Hello")
	link := a.url + "/#code=" + a.api.NewSignInCode()
	b.open(link)
	b.sees("td", "secret-1")
	b.until(`navigation.entries().every((entry) => !entry.url.includes("code"))`)

	// The link is used up, but does not sign this tab out.
	b.open(link)
	b.sees("td", "secret-1")
	b.click("Sign out")
	b.open(link)
	b.sees("h1", "Sign in")

	// A link that is pasted into the open page loads nothing anew.
	b.until(`(location.hash = "#token=se%2Fsa%2Bme/agents/secret-1")`)
	b.sees(".conversation", "Hello")
	b.until(`location.hash === "#/agents/secret-1"`)
	b.until(`navigation.entries().every((entry) => !entry.url.includes("token"))`)

	for _, wrong := range []string{"barley", "%E2%9C%97", "%"} {
		b.open(a.url + "/#token=" + wrong)
		b.sees("h1", "Sign in")
	}
}

func TestPaging(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, open)
	for n := range 350 {
		must(a.rt.Agent("echo", "long").Call(t.Context(), fmt.Sprintf("message %d.", n)))
	}
	for n := range 60 {
		must(a.rt.Agent("echo", fmt.Sprintf("user-%02d", n)).Call(t.Context(), "Hello"))
	}
	a.cast("asker", "asking", "Hello")
	b.open(a.url)
	b.sees("td", "user-59")
	b.counts("tbody tr", 25)
	b.click("Older")
	b.sees("td", "user-35")
	b.click("Older")
	b.counts("tbody tr", 12)
	b.write("[name=search]", "user-4")
	b.counts("tbody tr", 10)
	b.write("[name=status]", "W")
	b.sees("main", "No agent matches")
	b.open(a.url + "#/?agent=asker&status=waiting")
	b.counts("tbody tr", 1)

	// A turn is two items, and a page 300.
	b.open(a.url + "#/agents/long")
	b.sees(".conversation", "message 349.", "400 earlier items")
	b.counts(".message.user", 150)
	at := b.pointAt(".earlier", "Load earlier")
	const place = `document.getElementById("item-400").getBoundingClientRect().top`
	before := evaluate[float64](b, place)
	b.clickAt(at)
	b.sees(".conversation", "100 earlier items")
	b.now(fmt.Sprintf(`Math.abs(%s - %v) < 2`, place, before))
	b.click("Load earlier")
	b.counts(".message.user", 350)
	b.counts(".earlier", 0)
}
