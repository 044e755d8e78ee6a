package pgtest

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"sync/atomic"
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
	for header := 4; ; header = 5 { // The startup message has no type byte.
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
	first, rest, _ := strings.Cut(string(message[5:]), "\x00")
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
		message, err := readMessage(r, 5)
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
	message := make([]byte, header-4+int(binary.BigEndian.Uint32(start[header-4:])))
	_, err = io.ReadFull(r, message)
	return message, err
}
