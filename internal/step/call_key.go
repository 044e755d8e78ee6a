package step

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/outcome"
	"github.com/legion-go/legion/internal/text"
)

// idempotencyKey returns the key that every attempt at c has.
func (c *call) idempotencyKey() string { return cmp.Or(c.kept.Key, c.ownKey()) }

func (c *call) ownKey() string { return c.node.uid.String() + "-" + c.id }

// keptKey is the key of a call that may have acted, although its model got no result. If the model makes the same call
// again, the repeat gets this key, so that a receiver which deduplicates acts once.
type keptKey struct {
	event.KeptKey
	// since is the number of the entry that opens the turn of the call that left the key.
	since int64
}

// keyLifetime is how long a key is kept when the repeat can come only in a later turn. Receivers commonly forget a
// key after a day, and by then the same call is likely to be a new wish.
const keyLifetime = 24 * time.Hour

// signatures returns digests that are the same for calls of one tool with the same
// arguments, in any order. The first is for the tool's name, and the rest are for its aliases.
func (c *call) signatures() (digests []string) {
	const signatureBytes = 16
	names := []string{c.tool}
	arguments := orEmptyObject(c.arguments)
	if t := c.definition(); t != nil && !c.isOfWorkflow() {
		names = append([]string{t.Name}, t.Aliases...)
		// Arguments that were read back from the journal have not been mended yet.
		if mended, err := c.node.def.conform(arguments, t.schema); err == nil {
			arguments = mended
		}
	}
	arguments = text.SortKeys(arguments)
	for _, name := range names {
		sum := sha256.Sum256(slices.Concat([]byte(name+" "), arguments))
		digests = append(digests, fmt.Sprintf("%x", sum[:signatureBytes]))
	}
	return digests
}

// keepKeysOf keeps the keys that a call leaves as it ends: its own if it ended
// in an error and may have acted, and those that its sub-agent had kept.
func (n *node) keepKeysOf(c *call, e *event.CallEnded, at time.Time) {
	succeeded := e.Error == "" || e.Outcome == outcome.Done
	// A call that was run again after a doubt has only someone's word that it had not acted.
	mayHaveActed := e.Outcome == outcome.Failed || c.kept.Key != "" || c.attempts.reruns > 0
	switch {
	case e.Outcome == outcome.NoAnswer:
		n.keepUnanswered(c, at)
	case succeeded || !mayHaveActed || e.Posted:
		// The same call again would be a new one, with a key of its own.
	case c.isTask:
		n.keepKey(c, event.KeptKey{Until: at.Add(keyLifetime)})
	default:
		// A repeat hands on the key that it took, for as long as that was to be kept.
		n.keepKey(c, event.KeptKey{Until: c.kept.Until})
	}
	for _, kept := range e.Keys {
		n.addKey(keptKey{KeptKey: kept, since: c.turn.seq})
	}
}

// keepUnanswered leaves the key of a call that had no answer, and is not in doubt, for a resend.
func (n *node) keepUnanswered(c *call, at time.Time) {
	n.keepKey(c, event.KeptKey{Unanswered: true, Until: at.Add(keyLifetime)})
}

// keepKey leaves c's key for a repeat. The caller gives Unanswered and Until.
func (n *node) keepKey(c *call, kept event.KeptKey) {
	// A step has no arguments, so nothing says whether another of its name is a repeat.
	if n.def == nil || c.onlyReads() || c.kind == event.KindStep {
		return
	}
	kept.Signature = c.signatures()[0]
	kept.Key = c.idempotencyKey()
	n.addKey(keptKey{KeptKey: kept, since: c.turn.seq})
}

func (n *node) addKey(kept keptKey) {
	if n.keptKeys == nil {
		n.keptKeys = map[string][]keptKey{}
	}
	n.keptKeys[kept.Signature] = append(n.keptKeys[kept.Signature], kept)
}

// claimKeptKey returns the key of an earlier call that c repeats, or none if c is to have its own. It looks among the
// ancestors too, since a parent that tries again gives the task to a new sub-agent. An ancestor's journal then
// records that its key is taken.
func (r *Run) claimKeptKey(c *call) event.KeptKey {
	if hasBegun := !c.attempts.deadline.IsZero(); hasBegun || c.kind == event.KindStep {
		return c.kept
	}
	for n := c.node; n != nil; n = n.parentNode() {
		if len(n.keptKeys) == 0 {
			continue // This spares most calls the cost of a signature.
		}
		for _, signature := range c.signatures() {
			if kept := n.keptKeys[signature]; len(kept) > 0 {
				oldest := kept[0].KeptKey
				if n != c.node {
					r.emit(n, &event.KeyTaken{KeptKey: oldest})
				}
				return oldest
			}
		}
	}
	return event.KeptKey{}
}

// takeKey drops a kept key that a call has been given, so that no other call gets it.
func (n *node) takeKey(taken event.KeptKey) {
	// Since a rename of its tool, the key may be kept under another signature than the one that was stored.
	for signature := range n.keptKeys {
		n.dropKeys(signature, func(kept keptKey) bool { return kept.Key == taken.Key })
	}
}

// prolongKeys makes the keys outlast the turn that they were kept for. It is for a turn that is given up: nobody was
// told of its errors, and the repeat can come only in a later turn.
func (n *node) prolongKeys(now time.Time) {
	for _, keys := range n.keptKeys {
		for i := range keys {
			if keys[i].Until.IsZero() {
				keys[i].Until = now.Add(keyLifetime)
			}
		}
	}
}

// expireKeys forgets, at the start of a turn, the keys whose time is over.
func (n *node) expireKeys(now time.Time) {
	for signature := range n.keptKeys {
		n.dropKeys(signature, func(kept keptKey) bool { return kept.Until.Before(now) })
	}
}

func (n *node) dropKeys(signature string, drop func(keptKey) bool) {
	if left := slices.DeleteFunc(n.keptKeys[signature], drop); len(left) > 0 {
		n.keptKeys[signature] = left
	} else {
		delete(n.keptKeys, signature)
	}
}

// keysToPassOn returns the keys that a sub-agent leaves to its parent.
func (n *node) keysToPassOn() (keys []event.KeptKey) {
	for _, signature := range slices.Sorted(maps.Keys(n.keptKeys)) {
		for _, kept := range n.keptKeys[signature] {
			keys = append(keys, kept.KeptKey)
		}
	}
	return keys
}
