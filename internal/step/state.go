// Package step is the step function. Given a run's state and what happened, it
// decides which entries to journal, what the checkpoint becomes and which
// effects to start. It has no I/O, clock or goroutine, so a live run and a
// recovered one take the same path.
//
// Durable state changes only in apply, one entry at a time, whether the entry
// was just decided or is being read back. Fields marked "live" describe what
// this process has in flight, and start out empty after a load.
package step

import (
	"encoding/json"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/store"
)

// node is one agent of a run: the root or a sub-agent.
type node struct {
	uid              uuid.UUID
	id, name, parent string
	// def is nil when the run is only read, or this process does not define the agent.
	def *Definition
	// delegated is the call of the parent that this agent answers, while that is open.
	delegated *call
	depth     int

	seq, skip int64
	turns     int64
	turn      *turn
	failed    bool
	lastError string
	// usage includes sub-agents that have ended.
	usage        agent.Usage
	conversation conversation
	// repairs is kept only when the run is read without a definition.
	repairs  []Repair
	notices  []*event.Notice
	bindings map[string]json.RawMessage

	// calls holds every call that is not over; waits, by request id, those that wait.
	calls map[string]*call
	waits map[string]*call
	// needs counts the waits that a person can settle.
	needs store.Needs
	// timed holds the waiting calls that have a time.
	timed map[*call]struct{}
	// detached lists the calls that their turn or snippet no longer waits for.
	detached []*call
	// keptKeys holds, by signature, the keys that repeats of earlier calls are to have.
	keptKeys map[string][]keptKey
	children []*node

	// Live: calls to look at, and the queues of those that wait for a place.
	ready                   []*call
	tools, agents, snippets lane
	// Live: running counts effects other than background tasks, which tasks counts.
	running, tasks int
	// Live: the open turn was written in format version 1, and its calls have yet to get their markers.
	lacksMarkers bool
	// Live: pace is as of the last plan.
	pace pace

	// What the next plan commits.
	entries [][]byte
	stored  store.Checkpoint
	isNew   bool
}

// lane limits how many calls of one kind run at once.
type lane struct {
	active int
	queue  []*call
}

// turn is an open turn.
type turn struct {
	number, seq int64
	// request is the start of the message that opened the turn.
	request       string
	metadata      map[string]string
	caller, trace string

	iteration, corrections int
	// usage includes sub-agents that have ended. spent is its part since the last resume.
	usage agent.Usage
	spent spending

	asking   asking
	retryAt  time.Time
	deferred bool
	// refused is set while the turn has failed because a provider will not take its content.
	refused *event.TurnFailed

	// numbered counts the model's calls in this turn. step holds those of its
	// last reply, until the last of them has a result.
	numbered   int
	step       []*call
	unanswered int
	final      json.RawMessage

	// Live: a model call is in flight.
	thinking bool
}

// call is a tool call, by the model or by a snippet.
type call struct {
	node      *node
	id, tool  string
	arguments []byte
	// written is the arguments as the call was made. Checking them may mend the others.
	written         []byte
	providerID      string
	cutOff, isSleep bool
	// madeAt, seq and turn say when it was made.
	madeAt time.Time
	seq    int64
	turn   *turn
	// snippet is the call whose code made this one, at position index.
	snippet *call
	index   int

	approved bool
	attempts attempts
	// kept is set if this call has the idempotency key of an earlier one.
	kept event.KeptKey
	// fate is set once the call has a result.
	fate event.Fate
	// passedOn is what the call's sub-agent did, once that has ended.
	passedOn []event.CallRecord
	wait     *wait
	childID  string
	script   *script
	// isTask is set while it is a background task. Once that has its result,
	// report holds the message that will carry it.
	isTask bool
	report *event.Message

	detached, over bool
	// answer is the message for the model, once it has one.
	answer *item

	// Live: an effect is in flight; the lane it has a place in; its report is posted.
	running bool
	lane    *lane
	posted  bool
}

// wait is a call's open request.
type wait struct {
	event.WaitStarted
	since time.Time
	seq   int64
	// checks counts the reconciler's answers.
	checks int
	// due is when the run acts on the wait, or zero. It is Until, unless a resume has brought it forward.
	due time.Time
}

// script is the state of a call of run_code.
type script struct {
	calls   []*call
	open    int
	settled []agent.Settlement

	// Live: whether the sandbox has it open, how many settlements that has been
	// fed and how many calls it has made, and how often it was lost in a row.
	opened            bool
	fed, made, losses int
	// Live: how the code ended, while its last calls are awaited.
	ended *agent.Progress
}

func newNode(uid uuid.UUID, id, name, parent string) *node {
	return &node{uid: uid, id: id, name: name, parent: parent, conversation: conversation{shared: &history{}},
		calls: map[string]*call{}, waits: map[string]*call{}, timed: map[*call]struct{}{}}
}

func (c *call) key() Key { return Key{c.node.uid, c.id} }

func (c *call) inDoubt() bool { return c.wait != nil && c.wait.Kind == agent.WaitInDoubt }

// mayHaveRun reports that an attempt at c has begun, and that nothing says what became of it.
func (c *call) mayHaveRun() bool { return c.attempts.open || c.attempts.unanswered }

// awaitsRetry reports that c waits for the time of its next attempt.
func (c *call) awaitsRetry() bool {
	return c.wait != nil && c.wait.Kind == agent.WaitTimer && !c.isSleep
}
