package gotype

import (
	"bytes"
	"encoding/json"
	"reflect"

	"github.com/legion-go/legion/internal/rawjson"
)

// unmarshalExactly is [json.Unmarshal] for valid JSON, except that an interface gets a
// [json.Number] where a float64 would lose digits. It returns one such number, or "".
func unmarshalExactly(data []byte, v any) (long json.Number, err error) {
	if allFitFloat(data) {
		return "", json.Unmarshal(data, v)
	}
	if err := unmarshalWithNumbers(data, v); err != nil {
		return "", err
	}
	r := floatRestorer{seen: map[any]bool{}}
	r.restore(reflect.ValueOf(v))
	return r.long, nil
}

func allFitFloat(data []byte) bool {
	for number := range rawjson.Numbers(data) {
		if !rawjson.FitsFloat(number) {
			return false
		}
	}
	return true
}

func unmarshalWithNumbers(data []byte, v any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(v)
}

// floatRestorer turns each json.Number in an interface into a float64, if it fits one.
// So the type of one number does not depend on the others in its value.
type floatRestorer struct {
	// seen holds the pointers that were followed, since a value may point to itself.
	seen map[any]bool
	// long is a number that did not fit.
	long json.Number
}

func (r *floatRestorer) restore(v reflect.Value) {
	if !v.IsValid() || decodesItself(v.Type()) {
		return
	}
	switch v.Kind() {
	case reflect.Interface:
		r.restoreInterface(v)
	case reflect.Pointer:
		if address := [2]any{v.Type(), v.UnsafePointer()}; !r.seen[address] {
			r.seen[address] = true
			r.restore(v.Elem())
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			r.restore(v.Index(i))
		}
	case reflect.Struct:
		for f, member := range v.Fields() {
			embedsStruct := f.Anonymous && Base(f.Type).Kind() == reflect.Struct
			if (f.IsExported() || embedsStruct) && f.Tag.Get("json") != "-" {
				r.restore(member)
			}
		}
	case reflect.Map:
		for key, member := range v.Seq2() {
			settable := reflect.New(member.Type()).Elem()
			settable.Set(member)
			r.restore(settable)
			v.SetMapIndex(key, settable)
		}
	}
}

func (r *floatRestorer) restoreInterface(v reflect.Value) {
	number, isNumber := v.Interface().(json.Number)
	switch {
	case !isNumber:
		r.restore(v.Elem())
	case !rawjson.FitsFloat(string(number)):
		r.long = number
	case v.CanSet() && v.NumMethod() == 0:
		nearest, _ := number.Float64() // It fits.
		v.Set(reflect.ValueOf(nearest))
	}
}
