package document

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/legion-go/legion/internal/rawjson"
)

// Exact returns a number with every digit that was written, or "" if it is left out or unknown.
func Exact(r *Reader, n Number) json.Number {
	nearest, ok := n.Lookup(r)
	if !ok {
		return ""
	}
	written := strings.TrimSpace(r.expand(n.At, n.text).text)
	if number, isDecimal := rawjson.NumberOf(written); isDecimal {
		return json.Number(number)
	}
	return json.Number(strconv.FormatFloat(nearest, 'e', -1, 64))
}
