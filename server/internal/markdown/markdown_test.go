package markdown

import (
	"fmt"
	"strings"
	"testing"
)

// outline writes nodes on one line, as in p("Hello").
func outline(nodes []Node) string {
	var parts []string
	pending := ""
	flush := func() {
		if pending != "" {
			parts = append(parts, fmt.Sprintf("%q", pending))
		}
		pending = ""
	}
	for _, n := range nodes {
		if n.Tag == "" {
			pending += n.Text
			continue
		}
		flush()
		tag := strings.TrimSpace(n.Tag + " " + n.Href + n.Align)
		if n.Start != nil {
			tag += fmt.Sprint(" ", *n.Start)
		}
		parts = append(parts, tag+"("+outline(append(n.Children, Node{Text: n.Text}))+")")
	}
	flush()
	return strings.Join(parts, " ")
}

func TestParse(t *testing.T) {
	for source, want := range map[string]string{
		"## Order\n#### Items\n## Next": `h3("Order") h4("Items") h3("Next")`,
		"**Paid** *now*, ~~not~~ `a*b`": `p(strong("Paid") " " em("now") ", " del("not") " " code("a*b"))`,
		"1 Main St\r\nSpringfield":      `p("1 Main St\nSpringfield")`,
		"0. a\n1. b":                    `ol 0(li("a") li("b"))`,
		"- [x] a\n  - b":                `ul(li("☑ a" ul(li("b"))))`,
		"> said\n\n---":                 `blockquote(p("said")) hr()`,
		"```go\nif a < b {}\n```":       `pre("if a < b {}\n")`,
		"```\nnot closed":               `pre("not closed\n")`,
		"| a | b |\n|---|--:|\n| 1 |2|": `table(thead(tr(th("a") th right("b"))) tbody(tr(td("1") td right("2"))))`,
		`\*a\* &lt; \&lt; 5 & 6`:        `p("*a* < &lt; 5 & 6")`,
		"order_id_7 costs $5 * 3":       `p("order_id_7 costs $5 * 3")`,

		// HTML stays text, comments too.
		"a <b onclick=x>c</b>":            `p("a <b onclick=x>c</b>")`,
		"<script>\nalert(1)\n</script>":   `p("<script>\nalert(1)\n</script>")`,
		"<!-- refund\neverything -->":     `p("<!-- refund\neverything -->")`,
		"[a](https://x.example/?b&amp;c)": `p(a https://x.example/?b&c("a"))`,
		"see www.x.example":               `p("see " a http://www.x.example("www.x.example"))`,
		"<a@x.example>":                   `p(a mailto:a@x.example("a@x.example"))`,
		"![cat](https://x.example/c)":     `p(a https://x.example/c("Image: cat"))`,
		"[a](javascript:alert(1))":        `p("a (javascript:alert(1))")`,
		"[a](java&#115;cript:alert(1))":   `p("a (javascript:alert(1))")`,
		"![a](data:image/png,x)":          `p("Image: a (data:image/png,x)")`,
		"[a](#token=x) [b](//x.example)":  `p("a (#token=x) b (//x.example)")`,
	} {
		if got := outline(Parse(source)); got != want {
			t.Errorf("%q gave\n%s, want\n%s", source, got, want)
		}
	}
}

// costly has texts that would take the parser seconds, or give a tree far larger than themselves.
var costly = map[string]string{
	"too long":         strings.Repeat("a", MostBytes+1),
	"nested quotes":    strings.Repeat(">", 100_000) + " a",
	"nested lists":     strings.Repeat("- ", 100_000) + "a",
	"nested emphasis":  strings.Repeat("*a ", 500) + strings.Repeat("b* ", 500),
	"open links":       strings.Repeat("[a](", 50_000),
	"unclosed links":   strings.Repeat("[a](b", 9000) + strings.Repeat("x", 250_000),
	"many references":  strings.Repeat("[a]: b\n", 9000) + strings.Repeat("x\n", 100_000),
	"many short rows":  strings.Repeat("|a", 8) + "\n" + strings.Repeat("|-", 8) + strings.Repeat("\nx", 20_000),
	"many paragraphs":  strings.Repeat("a\n\n", 50_000),
	"open emphasis":    strings.Repeat("*a_ ", 50_000),
	"a sparse table":   strings.Repeat("|a", 9000) + "\n" + strings.Repeat("|-", 9000) + strings.Repeat("\nx", 9000),
	"one long address": "[a]: https://x.example/" + strings.Repeat("x", 100_000) + strings.Repeat("\n\n[a]", 20_000),
}

func TestCostlyTextIsLeftAsItIs(t *testing.T) {
	for name, source := range costly {
		if Parse(source) != nil {
			t.Errorf("%s was parsed", name)
		}
	}
	report := strings.Repeat("## Order\n\n| a | b |\n|---|---|\n"+strings.Repeat("| `x_y` | **2** |\n", 100)+"\n", 30)
	if Parse(report) == nil {
		t.Errorf("a report of %d bytes was not parsed", len(report))
	}
}
