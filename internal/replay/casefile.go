package replay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/store"
)

// caseVersion is the version of a case's own layout. Users commit cases, so every later release must read it.
const caseVersion = 1

// caseFile is a case as it is saved.
type caseFile struct {
	Version int `json:"legion_case"`
	// Agents has the root first.
	Agents []caseAgent `json:"agents"`
}

type caseAgent struct {
	ID     string `json:"agent_id"`
	Name   string `json:"agent"`
	Parent string `json:"parent_agent_id,omitempty"`
	// UID is what idempotency keys and random numbers derive from.
	UID     uuid.UUID   `json:"uid"`
	Entries []caseEntry `json:"entries"`
}

type caseEntry struct {
	Seq  int             `json:"seq"`
	Type string          `json:"type"`
	At   time.Time       `json:"at"`
	Data json.RawMessage `json:"data"`
}

// EncodeCase returns the file for whole journals, of which the first is the root's. The same journals give the same
// bytes, and a value has a line of its own, so that two versions can be compared line by line.
func EncodeCase(agents []store.Agent) ([]byte, error) {
	file := caseFile{Version: caseVersion}
	for _, a := range agents {
		saved := caseAgent{ID: a.Head.ID, Name: a.Head.Name, Parent: a.Head.Parent, UID: a.Head.UID}
		saved.Entries = make([]caseEntry, len(a.Entries))
		for i, body := range a.Entries {
			record, err := journal.Split(body)
			if err == nil && !json.Valid(record.Data) {
				err = errors.New("its data is not JSON")
			}
			if err != nil {
				return nil, fmt.Errorf("journal of %s, entry %d: %w", a.Head.ID, i+1, err)
			}
			saved.Entries[i] = caseEntry{Seq: i + 1, Type: record.Type, At: record.At, Data: record.Data}
		}
		file.Agents = append(file.Agents, saved)
	}
	var out bytes.Buffer
	err := json.Indent(&out, text.Marshal(file), "", "  ")
	return append(out.Bytes(), '\n'), err
}

// DecodeCase is the reverse of [EncodeCase].
func DecodeCase(data []byte) (agents []store.Agent, err error) {
	if !utf8.Valid(data) {
		return nil, errors.New("it is not UTF-8: save it in that encoding")
	}
	var header struct {
		Version int `json:"legion_case"`
	}
	if err := unmarshal(data, &header); err != nil {
		return nil, err
	}
	if header.Version == 0 {
		return nil, errors.New(`it has no "legion_case": write one with replay --save`)
	}
	if header.Version != caseVersion {
		return nil, fmt.Errorf("it has version %d, and this Legion reads only %d", header.Version, caseVersion)
	}
	var file caseFile
	if err := unmarshal(data, &file); err != nil {
		return nil, err
	}
	if len(file.Agents) == 0 || file.Agents[0].Parent != "" {
		return nil, errors.New(`"agents" must begin with a root`)
	}
	for _, saved := range file.Agents {
		a, err := saved.stored()
		if err != nil {
			return nil, err
		}
		agents = append(agents, a)
	}
	return agents, nil
}

// unmarshal is [json.Unmarshal] with the line of a mistake in its error.
func unmarshal[T any](data []byte, into *T) error {
	err := json.Unmarshal(data, into)
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mistyped.Offset
		err = fmt.Errorf("a JSON %s does not belong here", mistyped.Value)
	} else {
		return err
	}
	line := 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n"))
	return fmt.Errorf("line %d: %w", line, err)
}

func (saved caseAgent) stored() (store.Agent, error) {
	a := store.Agent{Head: store.Head{UID: saved.UID, ID: saved.ID, Name: saved.Name, Parent: saved.Parent}}
	if saved.ID == "" || saved.Name == "" || saved.UID == uuid.Nil || saved.Entries == nil {
		return a, errors.New(`each of "agents" needs "agent_id", "agent", "uid" and "entries"`)
	}
	for i, entry := range saved.Entries {
		body, err := entry.stored(i + 1)
		if err != nil {
			return a, fmt.Errorf("journal of %.140q, entry %d: %w", saved.ID, i+1, err)
		}
		a.Entries = append(a.Entries, body)
	}
	a.Head.Seq = int64(len(a.Entries))
	return a, nil
}

func (e caseEntry) stored(seq int) ([]byte, error) {
	if e.Seq != seq {
		return nil, fmt.Errorf(`it has "seq": %d, so an entry is missing or out of order`, e.Seq)
	}
	if e.At.IsZero() || e.Data == nil {
		return nil, errors.New(`it needs "type", "at" and "data"`)
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, e.Data) // It has been parsed.
	entry, err := event.Decode(e.Type, compact.Bytes())
	if _, isUnknown := entry.(*event.Unknown); isUnknown {
		err = fmt.Errorf("unknown entry type %.40q: a newer version of Legion may have written it", e.Type)
	}
	if err != nil {
		return nil, err
	}
	return journal.Encode(entry, e.At), nil
}
