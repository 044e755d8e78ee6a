package cli

import (
	"strings"

	"github.com/legion-go/legion/cli/internal/demo"
	"github.com/legion-go/legion/cli/internal/screen"
)

// say draws a line of the demo's story.
func (c *call) say(line demo.Line) {
	if c.json {
		return
	}
	out, text := c.out, screen.Line(line.Text, 200)
	detail, rail := out.Paint(screen.Dim, screen.Line(line.Detail, 200)), out.Paint(screen.Dim, "│")
	switch line.Kind {
	case demo.Heading:
		out.Line("\n%s", out.Paint(screen.Bold, text))
	case demo.Subheading:
		out.Line("\n  %s", out.Paint(screen.Bold, text))
	case demo.Prose:
		out.Line("%s", screen.Indent(line.Text, "  "))
	case demo.Code:
		out.Line("  %s the model writes\n%s", rail, out.Paint(screen.Dim, screen.Indent(line.Text, "  │   ")))
	case demo.Boot:
		out.Line("\n  %s  %s", out.Paint(screen.Cyan, "▶ "+text), detail)
	case demo.Kill:
		out.Line("  %s  %s", out.Paint(screen.Red, "✗ "+text), screen.Line(line.Detail, 200))
	case demo.Step:
		out.Line("  %s %s", rail, strings.TrimSpace(text+"  "+detail))
	case demo.Person:
		out.Line("  %s %s  %s", rail, out.Paint(screen.Yellow, text), detail)
	case demo.Holds:
		out.Line("  %s %-47s %s", out.Paint(screen.Green, "✓"), text, detail)
	case demo.Fails:
		out.Line("  %s %s  %s", out.Paint(screen.Red, "✗ not true:"), text, detail)
	}
}
