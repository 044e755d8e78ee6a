package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"regexp"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// messageLines reads a server's standard output, and passes on only its messages.
// The SDK would end the session, with every call in it, at a line of anything else.
type messageLines struct {
	lines *bufio.Reader
	limit int
	// skipped is told the size of each line that is not passed on.
	skipped func(size int)
	unread  []byte
}

func (m *messageLines) Read(p []byte) (int, error) {
	for len(m.unread) == 0 {
		line := boundedMessage{limit: m.limit}
		if err := line.addLine(m.lines); err != nil {
			return 0, err
		}
		if message := messageIn(line.bytes()); message != nil {
			m.unread = append(protectNumbers(message), '\n')
		} else if len(bytes.TrimSpace(line.data)) > 0 {
			m.skipped(line.size)
		}
	}
	n := copy(p, m.unread)
	m.unread = m.unread[n:]
	return n, nil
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
	if start < 0 || !isMessage(line[start:]) {
		return nil
	}
	if before := line[:start]; len(before) > 0 && !notAQuotation.Match(before) {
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
