package gotype_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion/internal/gotype"
)

func TestAValueIsWholeOnlyIfNoZeroIsMadeUp(t *testing.T) {
	type line struct {
		SKU  string  `json:"sku"`
		Note string  `json:"note,omitempty"`
		Gift *string `json:"gift"`
	}
	type order struct {
		Lines []line
		At    time.Time
	}
	for _, c := range []struct {
		into       any
		json, says string
	}{
		{line{}, `{"sku": "a", "unknown": 1}`, "<nil>"},
		{line{}, `{"SKU": "a", "note": null}`, "<nil>"},
		{line{}, `{"note": "a"}`, `"sku" is missing`},
		{line{}, `{"sku": null}`, `in "sku", it is null`},
		{line{}, `{"sku": 1}`, "cannot unmarshal"},
		{line{}, `null`, `"sku" is missing`},
		{&line{}, `null`, "<nil>"},
		{&line{}, `{}`, `"sku" is missing`},
		{struct{}{}, `null`, "<nil>"},
		{0, `null`, "it is null"},
		{[]int{}, `[1, null]`, "it is null"},
		{map[string]line{}, `{"a": {}}`, `"sku" is missing`},
		{map[string]any{}, `{"a": [null, {"b": null}]}`, "<nil>"},
		{json.RawMessage{}, `[{}]`, "<nil>"},
		{order{}, `{"Lines": null, "At": "2027-01-01T00:00:00Z"}`, "<nil>"},
		{order{}, `{"Lines": [{}], "At": "2027-01-01T00:00:00Z"}`, `in "Lines", the field "sku" is missing`},
		{order{}, `{"Lines": [], "At": null}`, `in "At", it is null`},
	} {
		err := gotype.CheckWhole(json.RawMessage(c.json), reflect.TypeOf(c.into))
		if !strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("%s into %T: got %v, want %s", c.json, c.into, err, c.says)
		}
	}
}
