//go:build unix

package browser

import (
	"fmt"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// spot is a place in the window.
type spot struct{ X, Y float64 }

// control is the expression for the first link or button with a label, inside what a selector finds.
// It passes over those that are disabled, and those behind a dialog.
func control(within, label string) string {
	const find = `[...document.querySelectorAll(%q)]
		.flatMap((e) => [...e.querySelectorAll("a, button, summary")])
		.find((e) => (e.querySelector("code") ?? e).textContent === %q && e.ariaDisabled !== "true" &&
			(e.closest("dialog") || !document.querySelector("dialog[open]")))`
	return fmt.Sprintf(find, within, label)
}

// pointAt moves the mouse onto a link or a button. The page may move meanwhile, so it looks that it has got there.
func (b *tab) pointAt(within, label string) spot {
	b.Helper()
	target := control(within, label)
	for {
		b.until(target)
		at := evaluate[spot](b, `((e) => {
			if (!e) return {X: 0, Y: 0};
			const middle = () => {
				const box = e.getClientRects()[0];
				return {X: Math.round(box.x + box.width / 2), Y: Math.round(box.y + box.height / 2)};
			};
			if (!e.contains(document.elementFromPoint(middle().X, middle().Y))) e.scrollIntoView({block: "center"});
			return middle();
		})(`+target+`)`)
		b.moveTo(at)
		if evaluate[bool](b, "Boolean("+isAt(target, at)+")") {
			return at
		}
	}
}

// isAt is the condition that an element is what a spot has on top.
func isAt(element string, at spot) string {
	return fmt.Sprintf(`(%s)?.contains(document.elementFromPoint(%v, %v))`, element, at.X, at.Y)
}

func (b *tab) moveTo(at spot) {
	b.Helper()
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at.X, at.Y))
}

// corner is a spot where no page has anything.
var corner = spot{X: 2, Y: 2}

func (b *tab) clickAt(at spot) {
	b.Helper()
	b.do(chromedp.MouseClickXY(at.X, at.Y))
}

// clickIn presses a link or a button with the mouse, and then moves that out of the way.
func (b *tab) clickIn(within, label string) {
	b.Helper()
	b.clickAt(b.pointAt(within, label))
	b.moveTo(corner)
}

func (b *tab) click(label string) {
	b.Helper()
	b.clickIn("body", label)
}
