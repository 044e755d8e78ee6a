package step

import (
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/store"
)

// Fork returns a new root that has the history of from, whose whole journal is
// entries, up to the end of a turn. Turn 0 means the last one that has ended.
func Fork(from store.Head, entries [][]byte, turn int64, uid uuid.UUID, id string, now time.Time) (store.Create, error) {
	if turn == 0 {
		if turn = from.Turn; from.Execution != nil {
			turn--
		}
	}
	n := newNode(uid, id, from.Name, "")
	for i := range entries {
		if err := n.replay(entries[i : i+1]); err != nil {
			return store.Create{}, err
		}
		if n.turns == turn && n.turn == nil {
			r := &Run{root: n}
			r.Tick(now)
			n.entries = entries[: i+1 : i+1]
			r.emit(n, &journal.Forked{From: from.ID, Turn: turn})
			return store.Create{UID: uid, ID: id, Name: from.Name, Checkpoint: r.checkpoint(n), Entries: n.entries}, nil
		}
	}
	return store.Create{}, fmt.Errorf("turn %d of %s has not ended, and a fork starts between turns", max(turn, 1), from.ID)
}
