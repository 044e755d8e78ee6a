// Package toolresult turns the bytes that an outside tool produced into its result.
package toolresult

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
)

// Limit returns the configured limit on a result, or 16 MiB for zero.
func Limit(configured int) (int, error) {
	if configured < 0 {
		return 0, errors.New("MaxResultBytes must not be negative")
	}
	return min(cmp.Or(configured, 16<<20), math.MaxInt32), nil
}

// Read returns all of r as a [Value]. It reads at most one byte past limit.
func Read(r io.Reader, limit int) (json.RawMessage, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(data) > limit {
		return nil, fmt.Errorf("the result is larger than the limit of %d bytes", limit)
	}
	return Value(data), nil
}

// Value returns data itself if it is JSON, and otherwise as a JSON string.
func Value(data []byte) json.RawMessage {
	data = bytes.ToValidUTF8(data, []byte("\uFFFD"))
	if json.Valid(data) {
		return bytes.TrimSpace(data)
	}
	return Encode(string(data))
}

// Encode returns the JSON of strings, or of a value that was decoded from
// JSON. It leaves <, > and & as they are, for the model to read.
func Encode(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // such values always encode
	return bytes.TrimSpace(out.Bytes())
}
