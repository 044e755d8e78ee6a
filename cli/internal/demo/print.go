package demo

import (
	"strings"

	"github.com/legion-go/legion/cli/internal/screen"
)

// printer has a method for each kind of line in the story. Each cleans its text, which may come from a model.
type printer struct{ out *screen.Screen }

func oneLine(text string) string {
	const width = 200
	return screen.Line(text, width)
}

func (p printer) paint(style screen.Style, text string) string {
	return p.out.Paint(style, oneLine(text))
}

// margin is the bar at the left of what happens inside one process.
func (p printer) margin() string { return p.paint(screen.Dim, "│") }

func (p printer) heading(text string) { p.out.Line("\n%s", p.paint(screen.Bold, text)) }

func (p printer) subheading(text string) { p.out.Line("\n  %s", p.paint(screen.Bold, text)) }

func (p printer) prose(text string) { p.out.Line("%s", screen.Indent(text, "  ")) }

func (p printer) code(snippet string) {
	p.out.Line("  %s the model writes\n%s", p.margin(), p.out.Paint(screen.Dim, screen.Indent(snippet, "  │   ")))
}

func (p printer) boot(text, detail string) {
	p.out.Line("\n  %s  %s", p.paint(screen.Cyan, "▶ "+text), p.paint(screen.Dim, detail))
}

func (p printer) kill(text, where string) {
	p.out.Line("  %s  %s", p.paint(screen.Red, "✗ "+text), oneLine(where))
}

func (p printer) step(text, detail string) {
	p.out.Line("  %s %s", p.margin(), strings.TrimSpace(oneLine(text)+"  "+p.paint(screen.Dim, detail)))
}

// decision tells of an approval, which is a person's part in the story.
func (p printer) decision(text, detail string) {
	p.out.Line("  %s %s  %s", p.margin(), p.paint(screen.Yellow, text), p.paint(screen.Dim, detail))
}

func (p printer) check(c Check) {
	evidence := p.paint(screen.Dim, c.Evidence)
	if c.Holds {
		p.out.Line("  %s %-47s %s", p.paint(screen.Green, "✓"), oneLine(c.Claim), evidence)
	} else {
		p.out.Line("  %s %s  %s", p.paint(screen.Red, "✗ not true:"), oneLine(c.Claim), evidence)
	}
}
