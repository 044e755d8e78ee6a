// Package journal defines what is stored: the entries of a journal, the items
// of an inbox and the execution checkpoint. All of it is a stored format, and
// entries are also the events that users read, so fields may only be added.
package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/text"
)

// Entry is one fact in an agent's history.
type Entry interface {
	Type() string
}

var types = map[string]func() Entry{}

func register[T any, P interface {
	*T
	Entry
}]() {
	types[P(new(T)).Type()] = func() Entry { return P(new(T)) }
}

func init() {
	register[event.TurnStarted]()
	register[event.TurnEnded]()
	register[event.TurnFailed]()
	register[event.Resumed]()
	register[event.Recovered]()
	register[event.Forked]()
	register[event.Notice]()
	register[event.ModelReplied]()
	register[event.ModelFailed]()
	register[event.ModelProbed]()
	register[event.ReplyRejected]()
	register[event.Summarized]()
	register[event.CallMade]()
	register[event.CallStarted]()
	register[event.AttemptFailed]()
	register[event.KeyTaken]()
	register[event.CallReset]()
	register[event.CallEnded]()
	register[event.ChildStarted]()
	register[event.TaskStarted]()
	register[event.TaskLost]()
	register[event.WaitStarted]()
	register[event.WaitEnded]()
	register[event.Reconciled]()
}

// Encode returns an entry as it is stored: its type, the time in Unix
// milliseconds and its JSON, with a space between them.
func Encode(e Entry, at time.Time) []byte {
	var value json.RawMessage
	if ended, ok := e.(*event.CallEnded); ok && ended.Value != nil {
		// A result is most of a journal, and has been checked. The encoder would parse it again.
		rest := *ended
		e, value, rest.Value = &rest, ended.Value, nil
	}
	const field = `,"value":`
	stamp := strconv.AppendInt(append(append(make([]byte, 0, 48), e.Type()...), ' '), at.UnixMilli(), 10)
	body := text.Append(append(stamp, ' '), e, len(field)+len(value))
	if value != nil {
		body = append(append(append(body[:len(body)-1], field...), value...), '}')
	}
	return body
}

// Record is a stored entry whose JSON has not been parsed.
type Record struct {
	Type string
	At   time.Time
	Data json.RawMessage
}

// Split takes a stored entry apart.
func Split(body []byte) (Record, error) {
	kind, rest, _ := bytes.Cut(body, []byte{' '})
	stamp, data, found := bytes.Cut(rest, []byte{' '})
	ms, err := strconv.ParseInt(string(stamp), 10, 64)
	if !found || err != nil {
		return Record{}, errors.New("not a journal entry")
	}
	return Record{string(kind), time.UnixMilli(ms).UTC(), data}, nil
}

// Decode is the reverse of [Encode].
func Decode(body []byte) (Entry, time.Time, error) {
	r, err := Split(body)
	if err != nil {
		return nil, time.Time{}, err
	}
	create, known := types[r.Type]
	if !known {
		return nil, r.At, fmt.Errorf("unknown entry type %.40q: a newer version of Legion may have written it", r.Type)
	}
	e := create()
	if err := json.Unmarshal(r.Data, e); err != nil {
		return nil, r.At, fmt.Errorf("%s entry: %w", r.Type, err)
	}
	return e, r.At, nil
}
