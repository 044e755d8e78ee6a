package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// codeTooLarge is the code of the answer that stands in for one over the limit. No server sends it.
const codeTooLarge = -32_768_413

// messageLines reads a server's standard output, and passes on only its messages.
// The SDK would end the session, with every call in it, at a line of anything else.
type messageLines struct {
	lines *bufio.Reader
	limit int
	// skipped is told of each line that is not passed on.
	skipped func(line []byte)
	unread  []byte
}

func (m *messageLines) Read(p []byte) (int, error) {
	for len(m.unread) == 0 {
		line, err := m.readLine()
		if err != nil {
			return 0, err
		}
		if message := messageIn(line); message != nil {
			m.unread = append(message, '\n')
		} else if len(bytes.TrimSpace(line)) > 0 {
			m.skipped(line)
		}
	}
	n := copy(p, m.unread)
	m.unread = m.unread[n:]
	return n, nil
}

// edgeBytes is how much is kept of each end of a line that is over the limit.
const edgeBytes = 200

func (m *messageLines) readLine() ([]byte, error) {
	var line, head []byte
	for {
		piece, err := m.lines.ReadSlice('\n')
		line = append(line, piece...)
		if head == nil && len(line) > m.limit {
			head = slices.Clone(line[:min(len(line), edgeBytes)])
		}
		if head != nil {
			line = slices.Clone(line[max(len(line)-edgeBytes, 0):])
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil && (len(line) == 0 || !errors.Is(err, io.EOF)):
			return nil, err
		case head != nil:
			return tooLarge(head, line), nil
		default:
			return line, nil
		}
	}
}

// An answer has three members, so its id is at one end or next to the version.
var (
	idAtStart = regexp.MustCompile(`^\s*\{\s*(?:"jsonrpc"\s*:\s*"2.0"\s*,\s*)?"id"\s*:\s*(\d+)`)
	idAtEnd   = regexp.MustCompile(`,\s*"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"\s*:\s*"2.0"\s*)?\}\s*$`)
	isAnswer  = regexp.MustCompile(`^\s*\{[^{]*"(result|error)"\s*:`)
)

// tooLarge returns an error for the call that a long line answers, or else the start of the line.
func tooLarge(head, tail []byte) []byte {
	id := idAtStart.FindSubmatch(head)
	if id == nil {
		id = idAtEnd.FindSubmatch(tail)
	}
	if id == nil || !isAnswer.Match(head) {
		return head
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"the answer is over the limit"}}`, id[1], codeTooLarge)
}

// messageIn returns the message or the batch of them in a line, or nil. One may
// follow a byte-order mark, or text that the server printed with no line break.
func messageIn(line []byte) []byte {
	line = bytes.TrimSpace(line)
	var batch []json.RawMessage
	if bytes.HasPrefix(line, []byte("[")) && json.Unmarshal(line, &batch) == nil {
		if len(batch) == 0 || slices.ContainsFunc(batch, func(each json.RawMessage) bool { return !isMessage(each) }) {
			return nil
		}
		return line
	}
	start := bytes.IndexByte(line, '{')
	if start < 0 || !isMessage(line[start:]) || start > 0 && !notAQuotation.Match(line[:start]) {
		return nil
	}
	return line[start:]
}

// notAQuotation matches progress such as "Loading...". After "received: " a message is only being logged.
var notAQuotation = regexp.MustCompile(`(\x{FEFF}|[.…\r]) ?$`)

func isMessage(data []byte) bool {
	_, err := jsonrpc.DecodeMessage(data)
	return err == nil && json.Valid(data)
}
