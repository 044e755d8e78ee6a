// Package journal defines how things are stored: the entries of a journal, whose
// types are in package event, the items of an inbox and an outbox, the execution
// checkpoint, and what a process defines.
// All of it is a stored format, so fields may only be added.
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

// Readers know an attempt that ended with its process by how its error begins.
const (
	// ProcessStopped is written by a later process, which cannot know whether the attempt began.
	ProcessStopped = "the process that ran it stopped"
	// ProcessShutDown is written by the process that began the attempt, and cut it short.
	ProcessShutDown = ProcessStopped + " in a shutdown"
)

// Encode returns an entry as it is stored: its type, the time in Unix
// milliseconds and its JSON, with a space between them. Long JSON is compressed.
func Encode(entry event.Data, at time.Time) []byte {
	prefix := entry.Type() + " " + strconv.FormatInt(at.UnixMilli(), 10) + " "
	if ended, ok := entry.(*event.CallEnded); ok && len(ended.Value) > 0 {
		return encodeAroundValue(prefix, *ended)
	}
	return text.Use(entry, func(data []byte) []byte { return join(prefix, data) })
}

// encodeAroundValue gives the same bytes as encoding all of e. That would parse the value, which has
// passed [text.JSON] already, and so take a tenth of the time of a turn with long results.
func encodeAroundValue(prefix string, e event.CallEnded) []byte {
	value := e.Value
	e.Value = json.RawMessage("0")
	const field = `,"value":`
	return text.Use(&e, func(data []byte) []byte {
		before, after, _ := bytes.Cut(data, []byte(field+"0"))
		return join(prefix, before, []byte(field), value, after)
	})
}

// Record is a stored entry whose JSON has not been parsed.
type Record struct {
	Type string
	At   time.Time
	Data json.RawMessage
}

// Split takes a stored entry apart.
func Split(body []byte) (Record, error) {
	record, err := splitStored(body)
	if err != nil {
		return Record{}, err
	}
	if record.Data, err = dataOf(record.Data); err != nil {
		return Record{}, fmt.Errorf("its compressed data is damaged: %w", err)
	}
	return record, nil
}

// Heading returns a stored entry's type and time, without reading its data. Both are zero if it is no entry.
func Heading(body []byte) (typeName string, at time.Time) {
	record, _ := splitStored(body)
	return record.Type, record.At
}

// splitStored is Split, but leaves the data as it is stored.
func splitStored(body []byte) (Record, error) {
	typeName, rest, _ := bytes.Cut(body, []byte{' '})
	stamp, data, found := bytes.Cut(rest, []byte{' '})
	ms, err := strconv.ParseInt(string(stamp), 10, 64)
	if !found || err != nil {
		return Record{}, errors.New("not a journal entry")
	}
	return Record{Type: string(typeName), At: time.UnixMilli(ms).UTC(), Data: data}, nil
}

// Decode is the reverse of [Encode]. It refuses a type that it does not know, since
// a run that skipped an entry could repeat what that entry records.
func Decode(body []byte) (event.Data, time.Time, error) {
	record, err := Split(body)
	if err != nil {
		return nil, time.Time{}, err
	}
	if record.Type == shortCallEnded {
		short := &ShortCallEnded{}
		return short, record.At, json.Unmarshal(record.Data, short)
	}
	entry, err := event.Decode(record.Type, record.Data)
	switch entry.(type) {
	case *event.Unknown, *event.TextDelta:
		const format = "unknown entry type %.40q: a newer version of Legion may have written it"
		return nil, record.At, fmt.Errorf(format, record.Type)
	}
	return entry, record.At, err
}
