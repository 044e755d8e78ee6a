package journal

import (
	"bytes"
	"testing"
	"time"

	"github.com/legion-go/legion/event"
)

func FuzzDecode(f *testing.F) {
	f.Add(Encode(&event.TurnStarted{Turn: 1}, time.UnixMilli(1)))
	f.Add(Encode(&event.ModelReplied{Calls: []event.ModelCall{{Call: "1.1"}}}, time.UnixMilli(1)))
	f.Add([]byte(`call_ended 1766000000000 {"call":"1.1","value":{"a":"\u0000\ud800"},` +
		`"images":[{"data":"AA=="}]}`))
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
