package rawjson

import (
	"bytes"
	"slices"
	"strings"
)

// RepeatedKey finds a key that one object has twice, at any depth and however it is escaped.
// Decoders differ in which of the two members they keep.
func RepeatedKey(value []byte) (key string, found bool) {
	return repeatedKey(value, func(key string) string { return key })
}

// HasKeysAlike reports whether an object, at any depth, has two keys that differ at most in case.
func HasKeysAlike(value []byte) bool {
	_, found := repeatedKey(value, func(key string) string { return strings.ToLower(strings.ToUpper(key)) })
	return found
}

func repeatedKey(value []byte, normalize func(string) string) (key string, found bool) {
	var (
		// keys are those of the open objects.
		keys []string
		// starts holds the index in keys at which each open object's keys begin.
		starts   []int
		previous []byte
	)
	for token := range tokens(value) {
		switch token[0] {
		case '{':
			starts = append(starts, len(keys))
		case ':':
			keys = append(keys, normalize(unquote(previous)))
		case '}':
			start := starts[len(starts)-1]
			if key, found := firstRepeat(keys[start:]); found {
				return key, true
			}
			keys = keys[:start]
			starts = starts[:len(starts)-1]
		}
		previous = token
	}
	return "", false
}

func unquote(quoted []byte) string {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1])
	}
	return String(quoted)
}

// firstRepeat finds a key that occurs twice. It sorts keys in place.
func firstRepeat(keys []string) (key string, found bool) {
	slices.Sort(keys)
	for i := 1; i < len(keys); i++ {
		if keys[i] == keys[i-1] {
			return keys[i], true
		}
	}
	return "", false
}
