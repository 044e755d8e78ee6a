package journal

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func FuzzDecode(f *testing.F) {
	for _, create := range types {
		f.Add(Encode(create(), time.UnixMilli(1)))
	}
	f.Add([]byte(`call_ended 1766000000000 {"call":"1.1","value":{"a":"\u0000\ud800"},"images":[{"data":"AA=="}]}`))
	f.Add([]byte(`wait_started -1 {"until":"2026-01-01T00:00:00+23:59"}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		entry, at, err := Decode(body)
		if err != nil {
			return
		}
		once := Encode(entry, at)
		entry, at, err = Decode(once)
		if err != nil {
			t.Fatalf("%q was written, and cannot be read: %v", once, err)
		}
		if twice := Encode(entry, at); !bytes.Equal(once, twice) {
			t.Fatalf("%q was read back as %q", once, twice)
		}
	})
}

func TestTheManualListsEveryTypeOfEntry(t *testing.T) {
	manual, err := os.ReadFile("../../docs/events.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Sorted(maps.Keys(types)) {
		if !strings.Contains(string(manual), "| `"+name+"` |") {
			t.Errorf("docs/events.md does not list %s", name)
		}
	}
}
