package openai

import (
	"cmp"
	"strings"

	sdk "github.com/openai/openai-go/v3"

	"github.com/legion-go/legion/model/internal/provider"
)

type fragment = sdk.ChatCompletionChunkChoiceDeltaToolCall

// callList joins fragments into calls. The protocol tells calls apart by index,
// but some servers send every call at index 0, with or without ids, and others
// repeat a call's id and name in each of its fragments.
type callList struct {
	all []*call
	// latest holds the newest call under its index and id, and again under its index alone.
	latest map[callKey]*call
}

type callKey struct {
	index int64
	id    string
}

type call struct {
	id              string
	name, arguments strings.Builder
	progress        objectProgress
	extra           fields
}

// add takes in a fragment and returns how many bytes of it were kept.
func (l *callList) add(f fragment) (size int) {
	c := cmp.Or(l.latest[callKey{index: f.Index, id: f.ID}], l.latest[callKey{index: f.Index}])
	if c == nil || c.endsBefore(f) {
		c = &call{}
		l.all = append(l.all, c)
		size += provider.PartSize
	}
	if c.id == "" {
		c.id = f.ID
		size += len(f.ID)
	}
	if l.latest == nil {
		l.latest = map[callKey]*call{}
	}
	l.latest[callKey{index: f.Index, id: c.id}] = c
	l.latest[callKey{index: f.Index}] = c
	if f.Function.Name != c.name.String() {
		c.name.WriteString(f.Function.Name)
		size += len(f.Function.Name)
	}
	c.arguments.WriteString(f.Function.Arguments)
	c.progress.scan(f.Function.Arguments)
	size += len(f.Function.Arguments)
	size += c.extra.set(f.JSON.ExtraFields)
	return size
}

// endsBefore reports whether f, though it has c's index, begins another call.
func (c *call) endsBefore(f fragment) bool {
	switch name := f.Function.Name; {
	case name == "" || c.name.Len() == 0:
		return false
	case f.ID != "" && c.id != "" && f.ID != c.id:
		return true
	case name != c.name.String():
		restOfName := c.id != "" && f.ID == "" && c.arguments.Len() == 0
		return !restOfName
	default:
		return c.progress.closed && (c.id == "" || !provider.IsBlank(f.Function.Arguments))
	}
}

// objectProgress notices when a JSON object, read in pieces, has closed.
type objectProgress struct {
	depth                     int
	inString, escaped, closed bool
}

func (p *objectProgress) scan(piece string) {
	for _, r := range piece {
		switch {
		case p.escaped:
			p.escaped = false
		case p.inString:
			p.escaped = r == '\\'
			p.inString = r != '"'
		case r == '"':
			p.inString = true
		case r == '{':
			p.depth++
		case r == '}':
			p.depth--
			p.closed = p.depth == 0
		}
	}
}
