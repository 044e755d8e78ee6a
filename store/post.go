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

// Post adds an item to a root's inbox. The store does these things in one transaction:
//
//  1. It finds the root with this ID. If there is none, a message creates an idle one with UID and
//     Name. A signal gets [ErrNotFound] unless the root exists and has this UID. A post to a
//     sub-agent gets [ErrNotRoot], and a message with another Name gets [ErrOtherName].
//  2. It looks up Key. If the root has seen that key, nothing changes. The answer is then that
//     of the first post with Duplicate set, or [ErrKeyReused] if Digest differs.
//  3. If First is set and the root existed, it refuses with [ErrExists]. It refuses a message past
//     MaxUnread or a signal past LastSignal with [ErrInboxFull], and a message past Quota with a [QuotaError].
//  4. It stores the item, and raises the count of its lane.
//  5. If Claim is set and the root has no owner, not even a dead one, it claims the root for Process.
//     Otherwise it brings WakeAt forward to now and, unless Process is the owner, sends a
//     [NoticePosted] when the transaction commits.
//
// A refused post changes nothing, and so creates no agent.
type Post struct {
	UID  uuid.UUID
	ID   string
	Name string
	Lane Lane
	Body []byte
	// Key, unless zero, makes the post idempotent for as long as the agent exists.
	Key uuid.UUID
	// Digest stands for the content. It tells a resend from another post under the same Key.
	Digest uuid.UUID

	// First is set for a message that must create its root.
	First bool
	// MaxUnread, unless zero, bounds the messages that have not started a turn.
	MaxUnread int
	// LastSignal, unless zero, is the highest number that a signal may get.
	// With a negative one nothing is stored, so the post only asks whether the root has seen Key.
	LastSignal int64
	// Quota applies to messages, when its Caller is set.
	Quota Quota

	// Process is the process that posts. It is zero if that has not joined the store.
	Process uuid.UUID
	// Claim asks for the root to be claimed too, which saves Process a call.
	Claim bool
	// Opening is optional, and a store may ignore it.
	Opening *Opening
}

// Opening is a fast path that saves a new conversation one commit.
//
// Usually a post stores a message, and the owner's first write then consumes it and starts the turn.
// A new conversation has no history, so the poster can work out that write beforehand and send it along.
// If the post both creates and claims the root, the store may apply the opening in place of storing
// the message. The root's Seq and Turn are then 1, which is how the poster can tell.
// In any other case the store ignores the opening, and the owner starts the turn as usual.
type Opening struct {
	// Entry becomes the first entry of the journal.
	Entry []byte
	// Execution becomes the root's [Checkpoint.Execution].
	Execution []byte
}

// Posted answers a [Post].
type Posted struct {
	// Head is the root after the post. With ErrNotRoot, ErrOtherName and ErrKeyReused,
	// it is the agent that has the ID.
	Head Head
	// N is the item's number in its lane.
	N int64
	// Duplicate reports that the root had seen the Key, so nothing was stored.
	Duplicate bool
	// Claimed reports that this post claimed the root. A duplicate never does.
	Claimed bool
	Err     error
}

// Item is an inbox item that has not been consumed.
type Item struct {
	// N is its number in its lane.
	N    int64
	Body []byte
}

// Quota bounds what one caller may start, across all processes. A bound of zero is no bound.
type Quota struct {
	// Caller says whose quota it is. It is valid UTF-8 without NUL, of at most 256 bytes.
	Caller string
	// Window is how far back Turns and Tokens look. Processes may differ in it, so a store keeps
	// every caller's use for the longest Window that any message has had, and need keep none that is older.
	Window time.Duration
	// Turns bounds how many of the caller's messages are accepted within Window.
	Turns int64
	// Tokens refuses a message once the caller's [Write.Tokens] within Window add up to it.
	Tokens int64
	// Running bounds the caller's active roots. A root is active if it is running, or is idle with
	// unread messages. It belongs to the Caller of its latest message that had one.
	// A message to a root that already counts is not refused, since it adds no root.
	Running int64
}
