package store

import (
	"time"

	"github.com/google/uuid"
)

// Lane is one of an inbox's two queues. Each is numbered from 1 and consumed in order.
type Lane int

const (
	// Message items wait for the open turn to end. Message N starts turn N.
	Message Lane = iota
	// Signal items, such as decisions and cancels, are read at once.
	Signal
)

// Post adds an item to a root's inbox. In one transaction the store
//
//  1. finds the root with this ID. A message creates a missing one, idle, with
//     UID and Name. A signal gets [ErrNotFound] unless the root has this UID.
//     A sub-agent gets [ErrNotRoot]; a message with another Name, [ErrOtherName];
//  2. looks up Key. If the root has seen it, the answer is that of the first post
//     with Duplicate set, or [ErrKeyReused] if Digest differs, and nothing changes;
//  3. refuses a message past MaxUnread with [ErrInboxFull], or past Quota with a [QuotaError];
//  4. stores the item and raises its lane's count;
//  5. claims the root for Process if Claim is set and the root has no owner, dead
//     or alive. Otherwise it brings WakeAt forward to now and, unless Process is
//     the owner, sends a [NoticePosted] when the transaction commits.
//
// A refused post changes nothing, and so creates no agent.
type Post struct {
	UID      uuid.UUID
	ID, Name string
	Lane     Lane
	Body     []byte
	// Key, unless zero, makes the post idempotent, for as long as the agent exists.
	// Digest identifies its content.
	Key, Digest uuid.UUID

	// MaxUnread, unless zero, bounds the messages that have not started a turn.
	MaxUnread int
	// Quota applies to messages, when its Caller is set.
	Quota Quota

	// Process is the poster, or zero if it has not joined.
	Process uuid.UUID
	Claim   bool
	// Opening, if set, saves a new conversation a commit. Where the post creates
	// and claims the root, the store may consume the message at once instead of
	// storing it: Seq and Turn become 1, with this entry and this execution.
	Opening *Opening
}

// Opening is the write with which a root's first turn starts.
type Opening struct {
	Entry, Execution []byte
}

// Posted answers a [Post].
type Posted struct {
	// Head is the root afterwards. It is also set with ErrNotRoot, ErrOtherName and ErrKeyReused.
	Head Head
	// N is the item's number in its lane.
	N         int64
	Duplicate bool
	// Claimed reports that this post claimed the root. A duplicate never does.
	Claimed bool
	Err     error
}

// Item is an unconsumed inbox item.
type Item struct {
	N    int64
	Body []byte
}

// Quota bounds what one caller may start, across all processes. A zero bound is none.
type Quota struct {
	// Caller is valid UTF-8 without NUL, at most 256 bytes.
	Caller string
	Window time.Duration
	// Turns bounds the caller's messages accepted in the last Window.
	Turns int64
	// Tokens refuses a message once the caller's [Write.Tokens] in the last Window reach it.
	Tokens int64
	// Running bounds the roots, whose latest message with a Caller was this
	// caller's, that are running, or idle with unread messages. A message to
	// one of them is not refused.
	Running int64
}
