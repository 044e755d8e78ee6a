//go:build unix

package browser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/legion-go/legion/internal/text"
)

// patience bounds a whole test, so that a broken one fails and does not hang.
const patience = 3 * time.Minute

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// tab is a window with storage and cookies of its own. Any exception, console error or
// breach of the content security policy in it fails the test.
type tab struct {
	testing.TB
	ctx context.Context

	mu     sync.Mutex
	faults []string
}

func newTab(t testing.TB) *tab {
	b := &tab{TB: t}
	ctx, closeTab := chromedp.NewContext(
		browser(t),
		chromedp.WithNewBrowserContext(),
		chromedp.WithNewWindow(true),
		chromedp.WithListener(b.observe),
	)
	t.Cleanup(closeTab)
	must(0, chromedp.Do(ctx, chromedp.EmulateViewport(1280, 900)))
	patient, stop := context.WithTimeout(ctx, patience)
	b.ctx = patient
	t.Cleanup(func() {
		stop()
		if t.Failed() {
			shown, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
			t.Logf("the page shows:\n%.3000s", shown)
		}
		for _, fault := range b.takeFaults() {
			t.Error(fault)
		}
	})
	return b
}

func (b *tab) observe(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, string(text.Marshal(e.ExceptionDetails)))
	case *runtime.EventConsoleAPICalled:
		b.faults = append(b.faults, string(text.Marshal(e.Args)))
	case *log.EventEntryAdded:
		// The browser logs each refusal of the API, and each request to a dead server.
		refusal := e.Entry.Source == "network" && !strings.Contains(e.Entry.URL, "/dashboard/")
		if !refusal && e.Entry.Level == "error" {
			b.faults = append(b.faults, e.Entry.Text+" "+e.Entry.URL)
		}
	}
}

func (b *tab) takeFaults() (faults []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	faults, b.faults = b.faults, nil
	return faults
}

func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.Fatal(err)
	}
}

func (b *tab) open(url string) {
	b.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
}

// until waits for the page to change so that a JavaScript condition holds.
func (b *tab) until(condition string) {
	b.Helper()
	_, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`new Promise((resolve, reject) => {
		const look = () => (`+condition+`) && (observer.disconnect(), resolve(true));
		const observer = new MutationObserver(look);
		observer.observe(document, {subtree: true, childList: true, attributes: true, characterData: true});
		setTimeout(() => reject(new Error("it never held")), 60000);
		look();
	})`, chromedp.EvalAwaitPromise))
	if err != nil {
		b.Fatalf("waiting for %s: %v", condition, err)
	}
}

// sees waits for each text to be shown in one of the elements that a CSS selector finds.
func (b *tab) sees(selector string, texts ...string) {
	b.Helper()
	for _, want := range texts {
		const shown = `[...document.querySelectorAll(%q)].some((e) => (e.innerText ?? e.textContent).includes(%s))`
		b.until(fmt.Sprintf(shown, selector, text.Marshal(want)))
	}
}

func (b *tab) counts(selector string, n int) {
	b.Helper()
	b.until(fmt.Sprintf(`document.querySelectorAll(%q).length === %d`, selector, n))
}

// click presses a button or a link with the mouse.
func (b *tab) click(label string) {
	b.Helper()
	b.sees("a, button", label)
	// While a dialog is open, only what is in it can be pressed.
	const first = `(//*[self::a or self::button][.=%q][ancestor::dialog or not(//dialog[@open])])[1]`
	b.do(chromedp.Click(fmt.Sprintf(first, label)))
}

func (b *tab) write(selector, keys string) {
	b.Helper()
	b.until(fmt.Sprintf(`document.querySelector(%q)`, selector))
	b.do(chromedp.SendKeys(chromedp.CSS(selector), keys))
}

// fits checks that a phone need not scroll sideways. With LEGION_TEST_SCREENSHOTS
// set to a folder, it also saves the page there: light, dark and on the phone.
func (b *tab) fits(name string) {
	b.Helper()
	save := func(look, scheme string) {
		if dir := os.Getenv("LEGION_TEST_SCREENSHOTS"); dir != "" {
			b.until(`(scrollTo(0, 0), !document.querySelector(".toast p"))`)
			features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
			must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}))
			picture := must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))
			must(0, os.WriteFile(filepath.Join(dir, name+"-"+look+".png"), picture, 0o600))
		}
	}
	save("dark", "dark")
	save("light", "light")
	b.do(chromedp.EmulateViewport(375, 740))
	b.until(`innerWidth === 375 && document.documentElement.scrollWidth <= 375`)
	save("phone", "light")
	b.do(chromedp.EmulateViewport(1280, 900))
}
