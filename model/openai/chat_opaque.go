package openai

import (
	"encoding/json"
	"slices"

	"github.com/openai/openai-go/v3/packages/respjson"
)

// opaque is what a server added to a reply beyond the protocol, and wants back.
// It is stored under the key "openai", so that other adapters pass over it.
type opaque struct {
	Message fields `json:"message,omitempty"`
	// Calls holds the fields of the tool call at each position.
	Calls map[int]fields `json:"calls,omitempty"`
}

type storedOpaque struct {
	OpenAI opaque `json:"openai"`
}

func (o opaque) encode() json.RawMessage {
	if len(o.Message) == 0 && len(o.Calls) == 0 {
		return nil
	}
	return encode(storedOpaque{o})
}

func decodeOpaque(data json.RawMessage) opaque {
	var stored storedOpaque
	if json.Unmarshal(data, &stored) != nil {
		return opaque{}
	}
	return stored.OpenAI
}

// encode marshals values made of strings and of JSON that was already parsed.
func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

// fields are JSON members that the protocol does not define.
type fields map[string]json.RawMessage

// set keeps the latest value of each field, and returns the bytes added.
func (f *fields) set(extra map[string]respjson.Field) (size int) {
	for name, field := range extra {
		if raw := field.Raw(); worthKeeping(name, raw) {
			if *f == nil {
				*f = fields{}
			}
			(*f)[name] = json.RawMessage(raw)
			size += len(name) + len(raw)
		}
	}
	return size
}

func (f fields) forSDK() map[string]any {
	out := make(map[string]any, len(f))
	for name, value := range f {
		out[name] = value
	}
	return out
}

// streamOnly are fields that describe a chunk, which servers reject in a message.
var streamOnly = []string{"", "index", "channel", "token_id", "token_ids", "annotations"}

func worthKeeping(name, raw string) bool { return !isEmpty(raw) && !slices.Contains(streamOnly, name) }

func isEmpty(raw string) bool {
	return raw == "" || raw == "null" || raw == `""` || raw == "[]" || raw == "{}"
}
