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

// TooLargeError reports a result that is over its limit.
type TooLargeError struct{ Limit int }

func (e TooLargeError) Error() string {
	return fmt.Sprintf("the result is larger than the limit of %d bytes: "+
		"ask for less, or raise limits.result_bytes (in Go, MaxResultBytes)", e.Limit)
}

// Read returns all of r. It reads at most one byte past limit.
func Read(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(data) > limit {
		return nil, TooLargeError{limit}
	}
	return data, nil
}

// Value returns text itself if it is JSON, and otherwise as a JSON string.
func Value(text []byte) json.RawMessage {
	text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
	if json.Valid(text) {
		return bytes.TrimSpace(text)
	}
	return Encode(string(text))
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
