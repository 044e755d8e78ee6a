package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
)

// eventStream reads server-sent events, and passes on each message within the limit and with its
// numbers protected. The SDK would end the session, with every call in it, at one that is too long.
type eventStream struct {
	io.Closer
	lines *bufio.Reader
	// message is the data of the event so far.
	message boundedMessage
	unread  []byte
}

func newEventStream(body io.ReadCloser, limit int) *eventStream {
	return &eventStream{Closer: body, lines: bufio.NewReader(body), message: boundedMessage{limit: limit}}
}

func (e *eventStream) Read(p []byte) (n int, err error) {
	for len(e.unread) == 0 {
		if e.unread, err = e.readLine(); err != nil {
			return 0, err
		}
	}
	n = copy(p, e.unread)
	e.unread = e.unread[n:]
	return n, nil
}

// readLine reads one line, and returns what is to be passed on now.
func (e *eventStream) readLine() ([]byte, error) {
	if isData := e.skip("data:"); isData {
		return nil, e.message.addLine(e.lines)
	}
	line := boundedMessage{limit: e.message.limit}
	err := line.addLine(e.lines)
	switch {
	case errors.Is(err, io.EOF) && len(e.message.data) > 0:
		return e.endEvent(), nil
	case err != nil, line.overLimit():
		return nil, err
	case len(bytes.TrimSpace(line.data)) == 0:
		return e.endEvent(), nil
	}
	return line.data, nil
}

// skip reads prefix if it comes next. It waits for no byte past one that differs.
func (e *eventStream) skip(prefix string) bool {
	for length := 1; length <= len(prefix); length++ {
		if next, _ := e.lines.Peek(length); string(next) != prefix[:length] {
			return false
		}
	}
	_, _ = e.lines.Discard(len(prefix)) // They have been read already.
	return true
}

// endEvent returns the event's data on one line, and the empty line that ends the event.
func (e *eventStream) endEvent() []byte {
	message := protectNumbers(bytes.TrimSpace(e.message.bytes()))
	e.message = boundedMessage{limit: e.message.limit}
	if len(message) == 0 {
		return []byte("\n")
	}
	return slices.Concat([]byte("data: "), bytes.ReplaceAll(message, []byte("\n"), []byte(" ")), []byte("\n\n"))
}
