package text

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a": ["\"[[[", "\\", [[]]]}`,
		`[[[[]]]]`,
		"\"\xff\\ud800<\u2028\"",
		` `,
		`{"a":`,
		`"bare"`,
		`"a"b"`,
		"\"a\nb\"",
		`"`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		const limit = 3
		clean, err := JSON(raw, limit)
		var value any
		if json.Unmarshal(raw, &value) == nil && depth(value) > limit && err == nil {
			t.Fatalf("%q nests too deep, and passed", raw)
		}
		if json.Valid(raw) && CheckDepth(raw, limit) == nil && clean == nil {
			t.Fatalf("%q is valid, and was refused with %v", raw, err)
		}
		if err != nil || clean == nil {
			return
		}
		if s, isString := value.(string); !json.Valid(clean) || (isString && utf8.Valid(raw) && Plain(clean) != s) {
			t.Fatalf("%q passed as %q, which reads %q", raw, clean, Plain(clean))
		}
		if stored := Marshal(clean); !utf8.Valid(clean) || string(stored) != string(clean) {
			t.Fatalf("%q is stored as %q", clean, stored)
		}
	})
}

func depth(value any) (deepest int) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			deepest = max(deepest, depth(item))
		}
	case map[string]any:
		for _, item := range v {
			deepest = max(deepest, depth(item))
		}
	default:
		return 0
	}
	return deepest + 1
}

func TestBracketsInStringsDoNotNest(t *testing.T) {
	if err := CheckDepth([]byte(`["\"[[[", "\\", "{{{"]`), 1); err != nil {
		t.Error(err)
	}
}

func TestNoCutFallsInsideACharacter(t *testing.T) {
	const s = "a漢😀é"
	for n := range len(s) + 1 {
		kept := Prefix(s, n)
		if !utf8.ValidString(Clip(s, n)) || !strings.HasPrefix(s, kept) || len(kept) > n || len(kept) < n-3 {
			t.Errorf("the first %d bytes are %q", n, kept)
		}
	}
}
