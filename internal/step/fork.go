package step

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/store"
)

// ErrCopiesDoubt refuses a fork that would hold a call in doubt, but not the bar on its tool.
var ErrCopiesDoubt = errors.New("a fork could repeat a call that may have taken effect")

// Fork returns a new root that has the history of source, whose whole journal is
// entries, up to the end of a turn. Turn 0 means the last one that has ended.
func Fork(source store.Loaded, entries [][]byte, turn int64, uid uuid.UUID, id string, now time.Time) (store.Create, error) {
	from := source.Head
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
			if err := checkNoDoubtBy(source, turn, entries[i]); err != nil {
				return store.Create{}, err
			}
			r := &Run{root: n}
			r.Tick(now)
			n.entries = entries[: i+1 : i+1]
			open := effectsIn(recordsOf(n.detached))
			r.emit(n, &event.Forked{From: from.ID, Turn: turn})
			if len(open) > 0 {
				const heading = "This conversation is a copy, and will get no result of these calls. Do not repeat them:"
				r.emit(n, &event.Notice{Text: listing(heading, condense(open, gapBytes))})
			}
			for _, news := range settlementsAfter(entries, i) {
				r.emit(n, news)
			}
			return store.Create{UID: uid, ID: id, Name: from.Name, Checkpoint: r.checkpoint(n), Entries: n.entries}, nil
		}
	}
	return store.Create{}, fmt.Errorf("turn %d of %s has not ended, and a fork starts between turns", max(turn, 1), from.ID)
}

// settlementsAfter returns the later news of the calls that were in doubt at entry last.
func settlementsAfter(entries [][]byte, last int) (news []*event.Notice) {
	end, _ := journal.Split(entries[last]) // It has been replayed.
	for _, body := range entries[last+1:] {
		var notice event.Notice
		r, err := journal.Split(body)
		if err != nil || r.Type != notice.Type() || json.Unmarshal(r.Data, &notice) != nil {
			continue
		}
		if notice.Settled != nil && !notice.MadeAt.After(end.At) {
			news = append(news, &notice)
		}
	}
	return news
}

// checkNoDoubtBy refuses a run with a call in doubt that was made by the end of a turn, whose last entry is given.
func checkNoDoubtBy(source store.Loaded, turn int64, entry []byte) error {
	last, err := journal.Split(entry)
	if err != nil {
		return err
	}
	run, err := Load(nil, source)
	if err != nil {
		return err
	}
	for _, n := range run.nodes {
		for _, c := range inOrder(n.calls) {
			// A task whose process is gone will be in doubt once the run is recovered.
			isLost := c.isTask && c.attempts.open && !source.Head.Live
			outlivesItsTurn := c.detached && (!c.isTask || isLost)
			// A sub-agent does not know which turn of the root it served.
			isCopied := c.turn.number <= turn && !c.madeAt.After(last.At)
			if outlivesItsTurn && isCopied {
				return fmt.Errorf("%w: settle the call of %s first", ErrCopiesDoubt, c.tool)
			}
		}
	}
	return nil
}
