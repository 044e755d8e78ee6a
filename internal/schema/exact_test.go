package schema

import (
	"strings"
	"testing"
)

// wantConform checks that a value is refused with these words or, if they are empty, accepted unchanged.
func wantConform(t *testing.T, s *Schema, value, refusal string) {
	t.Helper()
	got, err := s.Conform([]byte(value))
	refused := err != nil && strings.Contains(err.Error(), refusal)
	if refusal == "" && string(got) != value || refusal != "" && !refused {
		t.Errorf("%s gives %s, %v; want the refusal %q", value, got, err, refusal)
	}
}

func TestNumbersAreCheckedAndReportedWithEveryDigit(t *testing.T) {
	s := mustResolve(t, `{"properties": {
		"most": {"maximum": 1234567890123456789}, "least": {"exclusiveMinimum": 0.1000000000000000001},
		"one": {"const": 1234567890123456789}, "any": {"enum": [1234567890123456789, 1e400]},
		"set": {"uniqueItems": true}}}`)
	for _, c := range []struct{ value, refusal string }{
		{`{"most":1234567890123456789,"one":1234567890123456789,"any":1234567890123456789}`, ""},
		{`{"set":[1234567890123456788,1234567890123456789]}`, ""},
		{`{"most":1234567890123456790}`, "at '/most': maximum: got 1234567890123456790, want 1234567890123456789"},
		{`{"least":0.1}`, "got 0.1, want 0.1000000000000000001"},
		{`{"one":1234567890123456788}`, "1234567890123456789"},
		{`{"any":1234567890123456788}`, "1234567890123456789"},
	} {
		wantConform(t, s, c.value, c.refusal)
	}
}

func TestAKeyThatCouldBeReadTwoWaysIsRefused(t *testing.T) {
	s := mustResolve(t, `{"required": ["k"], "properties": {
		"amount": {"maximum": 100}, "n": {}, "N": {},
		"lines": {"items": {"anyOf": [{"$ref": "#"}]}},
		"rows": {"patternProperties": {"^r": {"$ref": "#"}}}}}`)
	for members, refusal := range map[string]string{
		`"n":1,"N":2,"free":{"a":1,"A":2}`:            "",
		`"a":{"b":"b"},"b":[{"b":1},{"b":"\"b\":"}]`:  "",
		`"a":1,"b":{"c":{}},"a":1`:                    `the key "a" is repeated`,
		`"\ud800":1,"\udc00":2`:                       "is repeated",
		`"Amount":99000`:                              `the key "Amount" must be written "amount"`,
		`"\u212a":2`:                                  `must be written "k"`,
		`"lines":[{"k":1,"amount":5,"AMOUNT":99000}]`: `the key "AMOUNT" must be written "amount"`,
		`"rows":{"r1":{"k":1,"Amount":99000}}`:        `the key "Amount" must be written "amount"`,
	} {
		wantConform(t, s, `{"k":1,`+members+`}`, refusal)
	}
}
