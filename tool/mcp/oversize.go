package mcp

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/legion-go/legion/internal/outcome"
)

// edgeBytes is how much is kept of each end of a message that is over the limit.
const edgeBytes = 200

// noLimit turns off the SDK's own limits on a message, which end the whole session.
const noLimit = -1

// boundedMessage collects one message. Past the limit it keeps only the two ends.
type boundedMessage struct {
	limit, size int
	// head is the start of a message that is over the limit, and nil until then.
	head []byte
	// data is the whole message while it is within the limit, and after that its tail.
	data []byte
}

func (m *boundedMessage) overLimit() bool { return m.head != nil }

func (m *boundedMessage) Write(piece []byte) (int, error) {
	m.data = append(m.data, piece...)
	m.size += len(piece)
	if !m.overLimit() && m.size > m.limit {
		m.head = slices.Clone(m.data[:min(len(m.data), edgeBytes)])
	}
	if m.overLimit() {
		m.data = slices.Clone(m.data[max(len(m.data)-edgeBytes, 0):])
	}
	return len(piece), nil
}

// addLine adds the rest of a line, with its line break. It returns io.EOF only if there was nothing left.
func (m *boundedMessage) addLine(lines *bufio.Reader) error {
	for begun := false; ; begun = true {
		piece, err := lines.ReadSlice('\n')
		_, _ = m.Write(piece)
		if errors.Is(err, io.EOF) && (begun || len(piece) > 0) {
			return nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// The codes of the errors that stand in for an answer over the limit. No server sends them.
const (
	codeLongResult = -32_768_413 - iota
	codeLongToolError
	codeLongError
)

// longAnswers says how the call ended that got each of those codes.
var longAnswers = map[int64]outcome.Kind{
	codeLongResult:    outcome.Done,
	codeLongToolError: outcome.Failed,
	codeLongError:     outcome.NoAnswer,
}

// An answer has three members, so its id is at one end or next to the version.
var (
	idAtStart   = regexp.MustCompile(`^\s*\{\s*(?:"jsonrpc"\s*:\s*"2.0"\s*,\s*)?"id"\s*:\s*(\d+)`)
	idAtEnd     = regexp.MustCompile(`,\s*"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"\s*:\s*"2.0"\s*)?\}\s*$`)
	isAnswer    = regexp.MustCompile(`^\s*\{[^{]*"(result|error)"\s*:`)
	isToolError = regexp.MustCompile(`"isError"\s*:\s*true`)
)

// bytes returns the message. For one over the limit, it returns an error
// for the call that it answers, or nil if it answers none.
func (m *boundedMessage) bytes() []byte {
	if !m.overLimit() {
		return m.data
	}
	id := idAtStart.FindSubmatch(m.head)
	if id == nil {
		id = idAtEnd.FindSubmatch(m.data)
	}
	answer := isAnswer.FindSubmatch(m.head)
	code := codeLongResult
	switch {
	case id == nil, answer == nil:
		return nil
	case string(answer[1]) == "error":
		code = codeLongError
	case isToolError.Match(m.head), isToolError.Match(m.data):
		code = codeLongToolError
	}
	const standIn = `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"the answer is over the limit"}}`
	return fmt.Appendf(nil, standIn, id[1], code)
}
