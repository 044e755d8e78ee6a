package schedule

import "time"

// Status is a schedule with all that is known of it. Its Missed and Overlap are filled in.
type Status struct {
	Schedule
	Progress
}

// Progress is what a schedule has done, and will do next.
type Progress struct {
	State State `json:"state"`
	// FromConfig reports that it comes from a configuration, and was not added at run time.
	FromConfig bool `json:"from_config"`
	// Next has the next five ticks, or as many as are left, in the schedule's zone.
	// It is empty if the schedule is [Paused], or [Dormant] and not in this runtime's configuration either.
	Next []time.Time `json:"next"`
	// Last is the last tick that fired, or nil.
	Last *Tick `json:"last,omitempty"`
	// Queued counts the ticks that have come, and wait for the one before them to end.
	Queued int    `json:"queued"`
	Counts Counts `json:"counts"`
	// LastError says why the last tick that was tried was refused. A tick that fires clears it.
	LastError string `json:"last_error,omitempty"`
}

// State says whether a schedule fires.
type State string

const (
	// Active has ticks to come.
	Active State = "active"
	// Paused fires nothing until it is resumed, and does not make up for the ticks in between.
	Paused State = "paused"
	// Finished had a single time, which has passed.
	Finished State = "finished"
	// Dormant came from a configuration that no live process has: it was dropped, or its processes are down.
	// It fires nothing until one has it again, and the ticks in between are then missed ones.
	Dormant State = "dormant"
)

// Tick is a message that a schedule has sent.
type Tick struct {
	// Time is when it was due, or when it was asked for if it is Manual.
	Time time.Time `json:"time"`
	// AgentID and Turn are the turn that it started.
	AgentID string `json:"agent_id"`
	Turn    int64  `json:"turn"`
	// Manual reports that it came from Runtime.RunSchedule.
	Manual bool `json:"manual,omitempty"`
	// HeldUp counts the later ticks that were skipped because its turn had not ended.
	HeldUp int64 `json:"held_up,omitempty"`
}

// Counts says what has become of a schedule's ticks. No tick counts twice.
type Counts struct {
	// Fired counts those that started a turn, manual ones too.
	Fired int64 `json:"fired"`
	// Missed counts those that the rule for missed ticks left out.
	Missed int64 `json:"missed"`
	// Skipped counts those that the rule for overlapping ticks left out.
	Skipped int64 `json:"skipped"`
	// Refused counts those whose message was not accepted, as by an agent that is no longer defined.
	Refused int64 `json:"refused"`
}
