package encryption

import (
	"testing"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/memory"
)

// BenchmarkCommit measures a step of two entries of 500 bytes on the memory store, with a key and with none.
func BenchmarkCommit(b *testing.B) {
	for name, keys := range map[string]*Keys{"Plain": nil, "Encrypted": parse(b, keyOf(1))} {
		b.Run(name, func(b *testing.B) {
			s := keys.Wrap(memory.New())
			w := store.Write{Process: uuid.New(), Epoch: 1, Changes: []store.Change{{UID: uuid.New()}}}
			change := &w.Changes[0]
			change.Checkpoint = store.Checkpoint{Status: store.Running, Execution: make([]byte, 80)}
			change.Entries = [][]byte{make([]byte, 500), make([]byte, 500)}
			post := store.Post{UID: change.UID, ID: "a", Process: w.Process, Claim: true}
			if _, err := s.Post(b.Context(), []store.Post{post}); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				w.N++
				change.Seq += 2
				if answers, err := s.Commit(b.Context(), []store.Write{w}); err != nil || answers[0].Err != nil {
					b.Fatal(answers, err)
				}
			}
		})
	}
}
