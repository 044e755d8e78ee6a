package step

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"time"

	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/outcome"
	"github.com/legion-go/legion/internal/text"
)

// idempotencyKey returns the key that every attempt at c has.
func (c *call) idempotencyKey() string { return c.node.keyFor(cmp.Or(c.kept.of, c.id)) }

func (n *node) keyFor(callID string) string { return n.uid.String() + "-" + callID }

// keptKey is the key of a call that may have acted although the model got no result.
// If the model makes the same call again, that gets the key, and a receiver that
// deduplicates acts once.
type keptKey struct {
	// of is the call that had the key first.
	of string
	// since is the entry that opens the turn of the call that left it.
	since int64
	// until is when it expires. If zero, it does so with its turn.
	until time.Time
}

// keptFor is how long the key of a call is kept that the model hears of only in a later
// turn. Receivers commonly forget a key after a day, and by then the same call is likely a new wish.
const keptFor = 24 * time.Hour

// signature is the same for calls of one tool with the same arguments, in any order.
type signature [sha256.Size]byte

func (c *call) signature() signature {
	arguments := orEmptyObject(c.arguments)
	if t := c.definition(); t != nil {
		// Arguments that were read back from the journal have not been mended yet.
		if mended, err := c.node.def.conform(arguments, t.schema); err == nil {
			arguments = mended
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) == nil {
		arguments = text.Marshal(value)
	}
	return sha256.Sum256(slices.Concat([]byte(c.tool+" "), arguments))
}

// keepKey leaves c's key for a repeat.
func (n *node) keepKey(c *call, until time.Time) {
	if n.def == nil || c.onlyReads() {
		return
	}
	if n.keptKeys == nil {
		n.keptKeys = map[signature][]keptKey{}
	}
	s := c.signature()
	n.keptKeys[s] = append(n.keptKeys[s], keptKey{of: cmp.Or(c.kept.of, c.id), since: c.turn.seq, until: until})
}

// keepKeyOfFailed keeps the key of a call that ended in an error, if it may have acted.
func (n *node) keepKeyOfFailed(c *call, e *journal.CallEnded, at time.Time) {
	switch {
	case e.Outcome == outcome.NoAnswer, e.Outcome == outcome.Failed && c.isTask:
		n.keepKey(c, at.Add(keptFor))
	case e.Outcome == outcome.Failed, e.Outcome.DidNothing() && c.kept.of != "":
		// A repeat hands on the key that it took, for as long as that was to be kept.
		n.keepKey(c, c.kept.until)
	}
}

// keyToKeep returns the earlier call whose key c is to have, or "" if it has its own.
func (c *call) keyToKeep() string {
	hasBegun := !c.attempts.deadline.IsZero()
	if hasBegun || len(c.node.keptKeys) == 0 {
		return c.kept.of
	}
	if kept := c.node.keptKeys[c.signature()]; len(kept) > 0 {
		return kept[0].of
	}
	return ""
}

// takeKey gives c the key of an earlier call. No other call can then have it.
func (n *node) takeKey(c *call, of string) {
	c.kept = keptKey{of: of}
	s := c.signature()
	isTaken := func(k keptKey) bool { return k.of == of }
	if i := slices.IndexFunc(n.keptKeys[s], isTaken); i >= 0 {
		c.kept = n.keptKeys[s][i]
	}
	n.dropKeys(s, isTaken)
}

// expireKeys forgets, at the start of a turn, the keys whose time is over.
func (n *node) expireKeys(now time.Time) {
	for s := range n.keptKeys {
		n.dropKeys(s, func(k keptKey) bool { return k.until.Before(now) })
	}
}

func (n *node) dropKeys(s signature, drop func(keptKey) bool) {
	if left := slices.DeleteFunc(n.keptKeys[s], drop); len(left) > 0 {
		n.keptKeys[s] = left
	} else {
		delete(n.keptKeys, s)
	}
}
