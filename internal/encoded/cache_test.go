package encoded

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/legion-go/legion/agent"
)

type textPiece string

func (p textPiece) Size() int { return len(p) }

// encoder counts the sources that its cache lacked.
type encoder struct {
	cache  *Cache
	misses int
}

func (e *encoder) get(source Source) textPiece {
	return Get(e.cache, source, func(s Source) textPiece {
		e.misses++
		return textPiece(s.Content)
	})
}

func saying(text string) Source { return Source{Message: agent.Message{Content: text}} }

func fullSource() Source {
	source := saying("text")
	source.Opaque = []byte("{}")
	source.ToolCalls = []agent.ToolCall{{}}
	source.Images = []agent.Image{{Data: []byte{1}}}
	source.Files = []agent.File{{Data: []byte{1}}}
	return source
}

// changeEach changes each plain value within v in place, one after another, and calls changed after each.
func changeEach(v reflect.Value, path string, changed func(path string)) {
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			changeEach(value, path+"."+field.Name, changed)
		}
		return
	case reflect.Slice:
		changeEach(v.Index(0), path, changed)
		return
	case reflect.String:
		v.SetString(v.String() + "x")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.SetUint(v.Uint() + 1)
	}
	changed(path)
}

func TestEveryFieldOfAMessageTellsItFromAnother(t *testing.T) {
	e := &encoder{cache: NewCache(1 << 20)}
	source := fullSource()
	e.get(source)
	changeEach(reflect.ValueOf(&source).Elem(), "Source", func(path string) {
		e.misses = 0
		e.get(source)
		e.get(source.clone())
		if e.misses != 1 {
			t.Errorf("after a change of %s, the message was encoded %d times", path, e.misses)
		}
	})
}

func TestLongTextsThatDifferOnlyInTheMiddleAreToldApart(t *testing.T) {
	e := &encoder{cache: NewCache(1 << 20)}
	end := strings.Repeat("x", 5000)
	for _, middle := range []string{"a", "b", "a"} {
		if text := end + middle + end; e.get(saying(text)) != textPiece(text) {
			t.Errorf("the text with %q got another's piece", middle)
		}
	}
}

func TestACacheKeepsToItsBytesAndStillHelpsWhenItIsTooSmall(t *testing.T) {
	const mostBytes, messages, rounds = 200_000, 100, 20
	e := &encoder{cache: NewCache(mostBytes)}
	for i := range messages * rounds {
		e.get(saying(fmt.Sprintf("%01000d", i%messages)))
		if e.cache.bytes > mostBytes {
			t.Fatalf("it holds %d bytes", e.cache.bytes)
		}
	}
	if e.misses <= messages || e.misses > messages*rounds*3/4 {
		t.Errorf("%d of %d messages were encoded", e.misses, messages*rounds)
	}
}

func TestPiecesThatNobodyAsksForAreDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := &encoder{cache: NewCache(1 << 20)}
		e.get(saying("once"))
		for range 6 {
			e.get(saying("often"))
			time.Sleep(keptFor * 3 / 4)
		}
		e.get(saying("once"))
		if e.misses != 3 {
			t.Errorf("%d messages were encoded", e.misses)
		}
	})
}
