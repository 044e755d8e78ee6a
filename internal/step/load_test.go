package step

import (
	"bytes"
	"testing"

	"github.com/legion-go/legion/store"
)

const sampleJournal = `turn_started 1 {"turn":1,"content":"go"}
model_replied 2 {"calls":[{"call":"1.1","id":"a","name":"run_code","arguments":"{\"code\":\"x\"}"},` +
	`{"call":"1.2","id":"b","name":"pay","arguments":""}]}
call_made 3 {"call":"1.1.1","snippet":"1.1","tool":"report","arguments":{}}
task_started 4 {"call":"1.1.1"}
wait_started 5 {"call":"1.2","request":"r","kind":"approval"}
wait_ended 6 {"call":"1.2","request":"r","decision":"approve"}
call_started 7 {"call":"1.2","deadline":"2026-01-01T00:00:00Z"}
wait_started 8 {"call":"1.2","request":"s","kind":"in_doubt"}
call_ended 9 {"call":"1.1","value":1,"set":{"x":1}}
turn_ended 10 {"turn":1,"outcome":"cancelled"}
call_ended 11 {"call":"1.1.1","error":"no"}
turn_started 12 {"turn":2,"content":"news","task":"1.1.1"}
summarized 13 {"text":"s","through":1}`

// A journal that is damaged in any way is read or refused. Reading it never panics.
func FuzzLoad(f *testing.F) {
	f.Add([]byte(sampleJournal))
	f.Fuzz(func(t *testing.T, journal []byte) {
		entries := bytes.Split(journal, []byte("\n"))
		head := store.Head{Checkpoint: store.Checkpoint{Seq: int64(len(entries))}}
		run, err := Load(nil, store.Loaded{Agent: store.Agent{Head: head, Entries: entries}})
		if err != nil {
			if string(journal) == sampleJournal {
				t.Fatal(err)
			}
			return
		}
		run.Standing(run.Turn())
		run.Messages()
		run.Tasks()
	})
}
