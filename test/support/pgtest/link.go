package pgtest

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"sync/atomic"
)

// A message of the wire protocol begins with a byte for its type and then its
// length. The startup message, which a client sends first, has only the length.
const (
	lengthBytes = 4
	headerBytes = 1 + lengthBytes
)

// link is one connection through a [Proxy].
type link struct {
	client, server net.Conn
	stalled        atomic.Bool
	trap           atomic.Pointer[trap]
}

func (l *link) close() {
	l.client.Close()
	l.server.Close()
}

func (l *link) forwardRequests(takeTrap func(sql string) *trap) {
	prepared := map[string]string{}
	r := bufio.NewReader(l.client)
	for header := lengthBytes; ; header = headerBytes {
		message, err := readMessage(r, header)
		if err != nil {
			return
		}
		if sql := executed(message, prepared); sql != "" {
			if t := takeTrap(sql); t != nil {
				l.trap.Store(t)
			}
		}
		l.send(l.server, message)
	}
}

// executed returns the SQL that a client's message runs, if it runs any.
func executed(message []byte, prepared map[string]string) string {
	first, rest, _ := strings.Cut(string(message[headerBytes:]), "\x00")
	second, _, _ := strings.Cut(rest, "\x00")
	switch message[0] {
	case 'P': // Parse: name, SQL
		prepared[first] = second
	case 'B': // Bind: portal, name
		return prepared[second]
	case 'Q': // Query: SQL
		return first
	}
	return ""
}

func (l *link) forwardAnswers() {
	r := bufio.NewReader(l.server)
	for {
		message, err := readMessage(r, headerBytes)
		if err != nil {
			return
		}
		if t := l.trap.Load(); t == nil {
			l.send(l.client, message)
		} else if message[0] == 'Z' { // ReadyForQuery
			close(t.sprung)
			return
		}
	}
}

func (l *link) send(to net.Conn, message []byte) {
	if !l.stalled.Load() {
		_, _ = to.Write(message) // The side that reads this connection sees its end.
	}
}

// readMessage reads a message whose header ends with its length.
func readMessage(r *bufio.Reader, header int) ([]byte, error) {
	start, err := r.Peek(header)
	if err != nil {
		return nil, err
	}
	lengthAt := header - lengthBytes
	length := binary.BigEndian.Uint32(start[lengthAt:]) // It counts itself, but not the type.
	message := make([]byte, lengthAt+int(length))
	_, err = io.ReadFull(r, message)
	return message, err
}
