package gotype

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type embedded struct{ Inner any }

type untyped struct {
	embedded
	List   []any
	ByName map[string]embedded
	Next   *untyped
}

func TestOnlyANumberThatAFloatWouldRoundBecomesAJSONNumber(t *testing.T) {
	var got untyped
	err := DecodeKeepingNumbers([]byte(`{"Inner": 1, "List": [0.1, {"id": 9007199254740993, "n": 1e18}],
		"ByName": {"a": {"Inner": 2}}, "Next": {"Inner": 1e400}}`), &got)
	want := untyped{
		embedded: embedded{1.0},
		List:     []any{0.1, map[string]any{"id": json.Number("9007199254740993"), "n": 1e18}},
		ByName:   map[string]embedded{"a": {2.0}},
		Next:     &untyped{embedded: embedded{json.Number("1e400")}},
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(untyped{})); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestTwoKeysMayNotSetOneField(t *testing.T) {
	for data, refused := range map[string]bool{
		`{"inner": 1, "ByName": {"a": {}, "A": {}}, "List": [{"a": 1, "A": 2}]}`: false,
		`{"Next": {"ByName": {"a": {"inner": 1, "INNER": 2}}}}`:                  true,
		`{"List": [{"a": 1, "a": 2}]}`:                                           true,
	} {
		if err := Decode([]byte(data), new(untyped)); (err != nil) != refused {
			t.Errorf("%s gives %v", data, err)
		}
	}
}
