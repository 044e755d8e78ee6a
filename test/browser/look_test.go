//go:build unix

package browser

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/legion-go/legion/test/support/npmtest"
)

// look is one way in which a page is seen.
type look struct {
	name          string
	width, height int64
	scheme        string
	// isAudited has axe-core run. Two looks are enough to cover both widths and both schemes.
	isAudited bool
}

// The usual look is the last, so that a test goes on in it.
var looks = []look{
	{name: "narrow-light", width: 320, height: 700, scheme: "light"},
	{name: "narrow-dark", width: 320, height: 700, scheme: "dark", isAudited: true},
	{name: "wide-dark", width: 1280, height: 900, scheme: "dark"},
	{name: "wide-light", width: 1280, height: 900, scheme: "light", isAudited: true},
}

// fits checks that the page never scrolls sideways, and that axe-core finds no fault in it.
// With LEGION_TEST_SCREENSHOTS set to a folder, it also saves each look there.
func (b *tab) fits(name string) {
	b.Helper()
	folder := os.Getenv("LEGION_TEST_SCREENSHOTS")
	for _, l := range looks {
		if !l.isAudited && folder == "" {
			continue
		}
		b.adopt(l)
		b.until(fmt.Sprintf(`innerWidth === %[1]d && document.documentElement.scrollWidth <= %[1]d`, l.width))
		if l.isAudited {
			b.audit(name + "-" + l.name)
		}
		if folder != "" {
			b.until(`(scrollTo(0, 0), !document.querySelector(".toast p"))`)
			picture := must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))
			must(0, os.WriteFile(filepath.Join(folder, name+"-"+l.name+".png"), picture, 0o600))
		}
	}
}

func (b *tab) adopt(l look) {
	b.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: l.scheme}}
	must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}))
	b.do(chromedp.EmulateViewport(l.width, l.height))
	// The page draws itself anew in the frame after a change of size.
	evaluate[bool](b, `new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))`)
}

// audit runs axe-core's rules for WCAG 2.2 at level AA, and its best practices.
func (b *tab) audit(name string) {
	b.Helper()
	npmtest.Install(b)
	if !evaluate[bool](b, `"axe" in window`) {
		evaluate[bool](b, string(must(os.ReadFile("testdata/node_modules/axe-core/axe.min.js")))+"; true")
	}
	faults := evaluate[[]string](b, `axe.run({
		runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"],
		resultTypes: ["violations"],
		preload: false,
	}).then(({violations}) => violations.map(({id, nodes: [first]}) =>
		[id, first.html, first.failureSummary].join("\n")))`)
	for _, fault := range faults {
		b.Errorf("%s: %s", name, fault)
	}
}
