package gotype

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/legion-go/legion/internal/rawjson"
	"github.com/legion-go/legion/internal/text"
)

// Decode is [json.Unmarshal], except that it reads a [time.Duration] from text such as "30s".
// It takes a number, in nanoseconds, too: a schema from [SchemaToDecode] is what refuses those.
//
// It refuses what json.Unmarshal would silently change: two keys that set one field,
// and a number that would lose digits as the float64 in an interface.
func Decode(data []byte, v any) error {
	long, err := decode(data, v)
	if long != "" {
		return fmt.Errorf("the number %.50s has more digits than a float64 holds", long)
	}
	return err
}

// DecodeKeepingNumbers is [Decode], except that an interface gets such a number as a [json.Number].
func DecodeKeepingNumbers(data []byte, v any) error {
	_, err := decode(data, v)
	return err
}

// decode also returns a number that a float64 would have rounded, or "" if there was none.
func decode(data []byte, v any) (long json.Number, err error) {
	t := reflect.TypeOf(v)
	if t == nil || !json.Valid(data) {
		return "", json.Unmarshal(data, v) // It words the error.
	}
	if err := checkKeys(data, t); err != nil {
		return "", err
	}
	if holdsDuration(t) {
		if data, err = rewriteDurations(data, t, false, asNanoseconds); err != nil {
			return "", err
		}
	}
	return unmarshalExactly(data, v)
}

// durationHolders remembers the answer of holdsDuration for each type.
var durationHolders sync.Map

func holdsDuration(t reflect.Type) bool {
	if known, ok := durationHolders.Load(t); ok {
		return known.(bool)
	}
	holds := slices.Contains(reachedFrom(t, partsOf), durationType)
	durationHolders.Store(t, holds)
	return holds
}

// reachedFrom returns t and its parts at any depth, each once and without its pointers.
func reachedFrom(t reflect.Type, partsOf func(reflect.Type) []reflect.Type) []reflect.Type {
	reached := []reflect.Type{Base(t)}
	for i := 0; i < len(reached); i++ {
		for _, inner := range partsOf(reached[i]) {
			if !slices.Contains(reached, Base(inner)) {
				reached = append(reached, Base(inner))
			}
		}
	}
	return reached
}

// partsOf returns the types of the members or the items of a value.
func partsOf(t reflect.Type) (parts []reflect.Type) {
	switch kind := t.Kind(); {
	case decodesItself(t) && kind != reflect.Struct:
	case kind == reflect.Struct:
		for _, f := range fieldsOf(t) {
			parts = append(parts, f.Type)
		}
	case kind == reflect.Slice, kind == reflect.Array, kind == reflect.Map:
		parts = append(parts, t.Elem())
	}
	return parts
}

// Encode is [json.Marshal], except that it writes a [time.Duration] as text, as a schema from [SchemaToDecode] asks.
func Encode(v any) (json.RawMessage, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	value := bytes.TrimSpace(out.Bytes())
	if v == nil {
		return value, nil
	}
	return rewriteDurations(value, reflect.TypeOf(v), false, asText)
}

// durationRewrite returns a duration's JSON in another form. Quoted is set for a field with the option "string".
type durationRewrite func(value json.RawMessage, quoted bool) (json.RawMessage, error)

// asNanoseconds writes a duration as encoding/json reads one.
func asNanoseconds(value json.RawMessage, quoted bool) (json.RawMessage, error) {
	if rawjson.Kind(value) != "string" {
		return value, nil
	}
	d, err := time.ParseDuration(rawjson.String(value))
	if err != nil {
		return nil, fmt.Errorf(`%.50s is not a duration such as "30s" or "1h30m"`, value)
	}
	if quoted {
		return text.Marshal(strconv.FormatInt(int64(d), 10)), nil
	}
	return text.Marshal(d), nil
}

// asText is the reverse of asNanoseconds.
func asText(value json.RawMessage, _ bool) (json.RawMessage, error) {
	if rawjson.Kind(value) == "null" {
		return value, nil
	}
	nanoseconds, err := strconv.ParseInt(text.Plain(value), 10, 64)
	return text.Marshal(time.Duration(nanoseconds).String()), err
}

// rewriteDurations rewrites each duration in a value of type t.
func rewriteDurations(
	value json.RawMessage, t reflect.Type, quoted bool, rewrite durationRewrite,
) (_ json.RawMessage, err error) {
	t = Base(t)
	if !holdsDuration(t) {
		return value, nil
	}
	switch kind := rawjson.Kind(value); {
	case t == durationType:
		return rewrite(value, quoted)
	case kind == "array" && (t.Kind() == reflect.Slice || t.Kind() == reflect.Array):
		items := rawjson.Items(value)
		for i, item := range items {
			if items[i], err = rewriteDurations(item, t.Elem(), false, rewrite); err != nil {
				return nil, err
			}
		}
		return rawjson.Array(items), nil
	case kind == "object":
		members := rawjson.ObjectOf(value)
		for i, member := range members {
			f, found := memberOf(t, member.Name)
			if !found {
				continue
			}
			if members[i].Value, err = rewriteDurations(member.Value, f.Type, f.quoted, rewrite); err != nil {
				return nil, err
			}
		}
		return members.JSON(), nil
	}
	return value, nil
}

// memberOf returns the field that a key sets. As in encoding/json, an exact match wins over one in another case.
func memberOf(t reflect.Type, name string) (f field, found bool) {
	if t.Kind() == reflect.Map {
		f.Type = t.Elem()
		return f, true
	}
	if t.Kind() != reflect.Struct {
		return f, false
	}
	for _, each := range fieldsOf(t) {
		if each.name == name {
			return each, true
		}
		if !found && strings.EqualFold(each.name, name) {
			f, found = each, true
		}
	}
	return f, found
}
