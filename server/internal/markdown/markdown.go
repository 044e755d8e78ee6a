// Package markdown turns a model's reply into a tree that the dashboard draws. It makes no HTML: the page's policy
// forbids markup from strings, so the page builds each element itself, and text can only ever become text.
package markdown

import (
	"bufio"
	"bytes"
	"html"
	"net/url"
	"strconv"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	renderer "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
)

// Node is an element or, with no Tag, a piece of text.
type Node struct {
	// Tag is the name of an HTML element.
	Tag      string `json:"tag,omitempty"`
	Text     string `json:"text,omitempty"`
	Children []Node `json:"children,omitempty"`
	// Href is a link's address. Its scheme is http, https or mailto.
	Href string `json:"href,omitempty"`
	// Start is the first number of an ordered list.
	Start *int `json:"start,omitempty"`
	// Align is "center" or "right" for a table's cell that is not aligned left.
	Align string `json:"align,omitempty"`
}

var parser = goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser()

// Parse reads GitHub's dialect. HTML stays text, and an image becomes a link.
// It returns nil for text that would cost too much to read or draw, which the page then shows as it is.
func Parse(source string) []Node {
	if !isCheapToParse(source) {
		return nil
	}
	c := converter{source: []byte(source), hrefBytesLeft: mostHrefBytes}
	nodes := c.children(parser.Parse(text.NewReader(c.source)))
	if c.tooLarge {
		return nil
	}
	return nodes
}

// converter turns the parser's tree of one text into nodes.
type converter struct {
	source []byte
	// headings holds the levels, as written, of the headings that enclose the present place.
	headings []int

	depth         int
	nodes         int
	hrefBytesLeft int
	tooLarge      bool
}

func (c *converter) children(parent ast.Node) (nodes []Node) {
	c.depth++
	c.tooLarge = c.tooLarge || c.depth > mostDepth
	for n := parent.FirstChild(); n != nil && !c.tooLarge; n = n.NextSibling() {
		nodes = append(nodes, c.convert(n)...)
		c.nodes++
		c.tooLarge = c.tooLarge || c.nodes > mostNodes
	}
	c.depth--
	return nodes
}

func (c *converter) element(tag string, n ast.Node) []Node {
	return []Node{{Tag: tag, Children: c.children(n)}}
}

func (c *converter) convert(n ast.Node) []Node {
	switch n := n.(type) {
	case *ast.Paragraph:
		return c.element("p", n)
	case *ast.Heading:
		return c.element(c.headingTag(n.Level), n)
	case *ast.Blockquote:
		return c.element("blockquote", n)
	case *ast.List:
		if n.IsOrdered() {
			return []Node{{Tag: "ol", Start: &n.Start, Children: c.children(n)}}
		}
		return c.element("ul", n)
	case *ast.ListItem:
		return c.element("li", n)
	case *ast.ThematicBreak:
		return []Node{{Tag: "hr"}}
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		return []Node{{Tag: "pre", Text: string(n.Lines().Value(c.source))}}
	case *ast.HTMLBlock:
		written := string(n.Lines().Value(c.source))
		if n.HasClosure() {
			written += string(n.ClosureLine.Value(c.source))
		}
		return []Node{{Tag: "p", Text: strings.TrimRight(written, "\n")}}
	case *gfm.Table:
		return c.table(n)
	default:
		return c.convertInline(n)
	}
}

func (c *converter) convertInline(n ast.Node) []Node {
	switch n := n.(type) {
	case *ast.Text:
		return []Node{{Text: c.textOf(n)}}
	case *ast.RawHTML:
		return []Node{{Text: string(n.Segments.Value(c.source))}}
	case *ast.CodeSpan:
		return c.element("code", n)
	case *ast.Emphasis:
		if n.Level == 1 {
			return c.element("em", n)
		}
		return c.element("strong", n)
	case *gfm.Strikethrough:
		return c.element("del", n)
	case *gfm.TaskCheckBox:
		if n.IsChecked {
			return []Node{{Text: "☑ "}}
		}
		return []Node{{Text: "☐ "}}
	case *ast.Link:
		return c.link(unescape(n.Destination), c.children(n))
	case *ast.Image:
		label := append([]Node{{Text: "Image: "}}, c.children(n)...)
		return c.link(unescape(n.Destination), label)
	case *ast.AutoLink:
		address := string(n.URL(c.source))
		if n.AutoLinkType == ast.AutoLinkEmail && !strings.HasPrefix(address, "mailto:") {
			address = "mailto:" + address
		}
		return c.link(address, []Node{{Text: string(n.Label(c.source))}})
	default:
		return c.children(n)
	}
}

// textOf keeps the line breaks of a paragraph, since a model means them, as in an address.
func (c *converter) textOf(n *ast.Text) string {
	written := n.Value(c.source)
	plain := string(written)
	if !n.IsRaw() {
		plain = unescape(written)
	}
	if n.SoftLineBreak() || n.HardLineBreak() {
		plain += "\n"
	}
	return plain
}

// unescape resolves Markdown's backslashes and entities. The library does that only on its way to HTML.
func unescape(written []byte) string {
	if !bytes.ContainsAny(written, `\&`) {
		return string(written)
	}
	var escaped strings.Builder
	w := bufio.NewWriterSize(&escaped, len(written))
	renderer.DefaultWriter.Write(w, written)
	_ = w.Flush() // A Builder takes every write.
	return html.UnescapeString(escaped.String())
}

// headingTag numbers a reply's headings from h3, below the page's own, and skips no level.
func (c *converter) headingTag(level int) string {
	const first, last = 3, 6
	for len(c.headings) > 0 && c.headings[len(c.headings)-1] >= level {
		c.headings = c.headings[:len(c.headings)-1]
	}
	tag := "h" + strconv.Itoa(min(first+len(c.headings), last))
	c.headings = append(c.headings, level)
	return tag
}

// link makes a link only to the web or to mail. Any other address, a relative one too, is spelled out as text.
func (c *converter) link(address string, label []Node) []Node {
	c.hrefBytesLeft -= len(address)
	c.tooLarge = c.tooLarge || c.hrefBytesLeft < 0
	parsed, err := url.Parse(address)
	isWeb := err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
	isMail := err == nil && parsed.Scheme == "mailto"
	if !isWeb && !isMail {
		return append(label, Node{Text: " (" + address + ")"})
	}
	if len(label) == 0 {
		label = []Node{{Text: address}}
	}
	return []Node{{Tag: "a", Href: address, Children: label}}
}

func (c *converter) table(table *gfm.Table) []Node {
	head := Node{Tag: "thead"}
	body := Node{Tag: "tbody"}
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		if row.Kind() == gfm.KindTableHeader {
			head.Children = append(head.Children, c.row(row, "th"))
		} else {
			body.Children = append(body.Children, c.row(row, "td"))
		}
	}
	return []Node{{Tag: "table", Children: []Node{head, body}}}
}

var alignments = map[gfm.Alignment]string{gfm.AlignCenter: "center", gfm.AlignRight: "right"}

func (c *converter) row(row ast.Node, cellTag string) Node {
	converted := Node{Tag: "tr"}
	for n := row.FirstChild(); n != nil; n = n.NextSibling() {
		if cell, isCell := n.(*gfm.TableCell); isCell {
			node := Node{Tag: cellTag, Align: alignments[cell.Alignment], Children: c.children(cell)}
			converted.Children = append(converted.Children, node)
		}
	}
	return converted
}
