package journal

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/text"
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

func TestALongResultIsStoredCompressedAndAsTheSameJSON(t *testing.T) {
	ended := &event.CallEnded{Call: `1.1,"value":0`, Late: true, Set: map[string]json.RawMessage{"a": []byte(`0`)}}
	ended.Value = text.Marshal(map[string]string{"log": strings.Repeat("a \"line\" <é>\n", 1000)})
	stored := Encode(ended, time.UnixMilli(1))
	record, err := Split(stored)
	if want := text.Marshal(ended); err != nil || !bytes.Equal(record.Data, want) {
		t.Errorf("got %.100s, %v; want %.100s", record.Data, err, want)
	}
	if len(stored) > len(ended.Value)/10 {
		t.Errorf("%d bytes take %d", len(ended.Value), len(stored))
	}
	if _, _, err := Decode(stored[:len(stored)-1]); err == nil {
		t.Error("a frame that is cut short was read")
	}
}
