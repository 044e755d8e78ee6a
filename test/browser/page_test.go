//go:build unix

package browser

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/server"
)

func TestEverythingIsSettledOnTheFirstScreen(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, server.Options{NoToken: true})
	a.cast("refund", "order-7", `{"order":9007199254740993,"to":{"card":"visa"}}`)
	a.cast("refund", "order-7", "Wait, I found the parcel.")
	a.cast("asker", "parcel-3", "Send it.")
	a.cast("charge", "invoice-12", `{"amount":42}`)
	a.cast("flaky", "report-9", "Hello")
	a.cast("notifier", "alert-1", "Hello")
	b.open(a.url + "/")
	b.counts(".card", 5)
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
	b.until(`(document.querySelector("[name=result]").value = '"paid"')`)
	b.click("It took effect")
	b.counts(".card", 4)
	a.replies("invoice-12", "paid")

	b.write("[name=answer]", "The office")
	b.click("Answer")
	b.counts(".card", 3)
	a.replies("parcel-3", "The office")

	b.write("[name=reason]", "it was found")
	b.click("Deny")
	b.counts(".card", 2)
	if got := must(a.rt.Wait(t.Context(), "order-7", 1)).Text; !strings.Contains(got, "it was found") {
		t.Errorf("the model was told %q", got)
	}

	a.cast("notifier", "alert-2", "Hello")
	b.counts(".card", 3)
	b.click("Discard")
	b.counts(".card", 2)
	b.sees(".card", "alert-2")

	a.mended.Store(true)
	b.click("Resume")
	b.counts(".card", 1)
	a.replies("report-9", "mended")
	b.click("Send again")
	b.sees("main", "Nothing needs you")
}

func TestANewCardDoesNotMoveTheOthers(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, server.Options{NoToken: true})
	a.cast("refund", "small", "{}")
	b.open(a.url)
	b.counts(".card", 1)
	a.cast("refund", "large", "{}")
	b.counts(".card", 2)
	b.click("Approve")
	b.counts(".card", 1)
	b.sees(".card", "large")
}

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	b, a := newTab(t), newApp(t, server.Options{NoToken: true})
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
	b.counts(".card", 0)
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
	b, a := newTab(t), newApp(t, server.Options{NoToken: true})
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

	a = newApp(t, server.Options{Authorize: func(r *http.Request, _ server.Access) error {
		if _, err := r.Cookie("session"); err != nil {
			return server.ErrUnauthenticated
		}
		return nil
	}})
	a.cast("refund", "order-1", "{}")
	b.open(a.url)
	b.sees("main", "You are not signed in")
	b.until(`(document.cookie = "session=1; path=/")`)
	b.click("Try again")
	b.click("Approve")
	b.sees("td", "Idle")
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
	b, a := newTab(t), newApp(t, server.Options{NoToken: true})
	for n := range 300 {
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

	// A turn is three entries, and a page 400.
	b.open(a.url + "#/agents/long")
	b.sees(".conversation", "message 299.", "500 more entries")
	b.counts(".message.user", 133)
	b.click("Load earlier")
	b.sees(".conversation", "100 more entries")
	// What was being read stays in view.
	b.until(`Math.abs(document.getElementById("message-502").getBoundingClientRect().top -
		document.querySelector(".conversation").getBoundingClientRect().top) < 300`)
	b.click("Load earlier")
	b.counts(".message.user", 300)
	b.counts(".earlier", 0)
}
