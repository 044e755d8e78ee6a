package document

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

var numberParts = regexp.MustCompile(`^(?:\+|(-))?0*(\d*)(?:\.(\d*))?([eE][-+]?\d+)?$`)

// jsonNumber rewrites a decimal number such as +1_000. or .5 as JSON has it, with every digit.
func jsonNumber(text string) (number json.Number, ok bool) {
	parts := numberParts.FindStringSubmatch(strings.ReplaceAll(text, "_", ""))
	if parts == nil {
		return "", false
	}
	sign, whole, fraction, exponent := parts[1], parts[2], parts[3], parts[4]
	if fraction != "" {
		fraction = "." + fraction
	}
	return json.Number(sign + cmp.Or(whole, "0") + fraction + exponent), true
}

// Exact returns a number with every digit that was written, or "" if it is left out or unknown.
func Exact(r *Reader, n Number) json.Number {
	nearest, ok := n.Lookup(r)
	if !ok {
		return ""
	}
	if number, isDecimal := jsonNumber(strings.TrimSpace(r.expand(n.At, n.text).text)); isDecimal {
		return number
	}
	return json.Number(strconv.FormatFloat(nearest, 'e', -1, 64))
}
