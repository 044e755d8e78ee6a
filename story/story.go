// Package story is the account of an agent that a person reads: what was said, which steps began,
// which were interrupted, which ran again and which only may have. Get one from legion.Runtime.Story.
// The dashboard and `legion show` both print it.
//
// A story is worked out from the journal, and is not stored. Later versions may add kinds and states.
package story

import (
	"time"

	"github.com/legion-go/legion/agent"
)

// Story is the account of one agent. Each of its sub-agents has its own.
type Story struct {
	// Seq is the number of the last journal entry that it covers.
	Seq int64 `json:"seq"`
	// Items are oldest first. Only a model call that is under way, which is the last, can go from the list.
	Items  []Item `json:"items"`
	Counts Counts `json:"counts"`
	// Cancel is a cancel that is stored, and that no process has acted on yet.
	Cancel *Cancel `json:"cancel,omitempty"`
}

// Counts sums a story up.
type Counts struct {
	Crashes   int `json:"crashes"`
	Handovers int `json:"handovers"`
	// RanAgain counts the steps whose Repeat is [RanAgain].
	RanAgain int `json:"ran_again"`
	// MayHaveRunAgain counts those whose Repeat is [MayHaveRunAgain].
	MayHaveRunAgain int `json:"may_have_run_again"`
}

// Cancel says who has asked for a turn to end, and why.
type Cancel struct {
	Turn   int64  `json:"turn"`
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Item is a message, a step or a note.
type Item struct {
	// N is its index in [Story.Items].
	N    int  `json:"n"`
	Kind Kind `json:"kind"`
	// Seq is the number of the entry that it began with.
	Seq int64 `json:"seq"`
	// Changed is the number of the last entry that changed it. A step that is not over can change with no entry.
	Changed int64     `json:"changed"`
	At      time.Time `json:"at"`
	Turn    int64     `json:"turn"`

	// Title is the heading of a note, a crash or a handover.
	Title string `json:"title,omitempty"`
	// Level says how much those matter.
	Level Level `json:"level,omitempty"`
	// Text is what was said, or the body of a note.
	Text string `json:"text,omitempty"`
	// Images and Files came with a message, or with a call's result.
	Images []agent.Image `json:"images,omitempty"`
	Files  []agent.File  `json:"files,omitempty"`

	// Step is set for the kinds [Model], [Call], [Code] and [SubAgent].
	Step *Step `json:"step,omitempty"`
	// Takeover is set for the kinds [Crash] and [Handover].
	Takeover *Takeover `json:"takeover,omitempty"`
}

// Kind is what an item is.
type Kind string

// The kinds.
const (
	// Message starts a turn. For a sub-agent it is the parent's task.
	Message Kind = "message"
	// TaskReport starts a turn with the result of a background task.
	TaskReport Kind = "task_report"
	// Model is one call of the model. Its Text is the reply.
	Model Kind = "model"
	// Call is a call of a tool.
	Call Kind = "call"
	// Code is a snippet. The calls that it makes are items of their own.
	Code Kind = "code"
	// SubAgent is a call that a sub-agent has taken.
	SubAgent Kind = "sub_agent"
	// Result is a turn's result that a snippet gave. Its Text is a string as it is, or else JSON.
	Result Kind = "result"
	// Note is anything else that happened, such as a fallback or a change of instructions.
	Note Kind = "note"
	// Crash is a takeover from a process that died.
	Crash Kind = "crash"
	// Handover is a takeover from a process that let the run go, as in a shutdown.
	Handover Kind = "handover"
)

// Level is how much a note matters.
type Level string

// The levels.
const (
	Info    Level = "info"
	Warning Level = "warning"
	Failure Level = "failure"
)

// Takeover is a process taking up a run that another had left.
type Takeover struct {
	// Process is the id of the one that took it up.
	Process string `json:"process"`
	// Interrupted has the N of each step that was under way, or may have been.
	Interrupted []int `json:"interrupted,omitempty"`
	// Snippet is the N of the snippet that was running, or zero.
	Snippet int `json:"snippet,omitempty"`
	// SubAgents has the ids of the descendants that a crash interrupted, up to 100.
	SubAgents []string `json:"sub_agents,omitempty"`
}
