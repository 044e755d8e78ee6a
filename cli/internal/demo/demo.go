// Package demo is the tour of `legion demo`. It runs agents in child processes,
// kills those, and judges from records that Legion has no part in what ran twice.
package demo

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// Database and Records are the files that the demo leaves in its folder.
const (
	Database = "legion.db"
	Records  = "records.jsonl"
)

// Options say where and how the demo runs.
type Options struct {
	// Dir is an empty folder.
	Dir string
	// Model is "provider:name", or empty for a scripted model.
	Model string
	// Worker is a command that calls [Work] with one more argument, its job.
	Worker []string
	// Dashboard, if set, is the URL at which a person watches. The story is then
	// slowed down for them, and the approval is theirs.
	Dashboard string
	// Say is given each line of the story.
	Say func(Line)
}

// Line is part of the story. Its text may come from a model.
type Line struct {
	Kind         Kind
	Text, Detail string
}

// Kind is what a [Line] tells of.
type Kind int

// The kinds of line.
const (
	Heading Kind = iota
	Prose
	Code
	Boot
	Kill
	Step
	Person
	Subheading
	Holds
	Fails
)

// Summary is what the demo found.
type Summary struct {
	Model string `json:"model"`
	// OK reports that every check holds.
	OK   bool  `json:"ok"`
	Acts []Act `json:"acts"`
}

// Act is one run, with its crashes.
type Act struct {
	Title   string `json:"title"`
	AgentID string `json:"agent_id"`
	Reply   string `json:"reply"`
	// Killed are the ids of the processes that were killed.
	Killed []int `json:"killed"`
	// ResumedMS is, for each call that a kill cut short, the time from the start of the next process until the call began again.
	ResumedMS []int64 `json:"resumed_ms"`
	Checks    []Check `json:"checks"`
}

// Check is a claim, and what the records say of it.
type Check struct {
	Claim    string `json:"claim"`
	Holds    bool   `json:"holds"`
	Evidence string `json:"evidence"`
}

// Run plays both acts. An error means that one could not be played to its end.
func Run(ctx context.Context, o Options) (Summary, error) {
	summary := Summary{Model: o.Model, OK: true}
	if o.Model == "" {
		summary.Model = "scripted"
	}
	for n, play := range plays {
		s := &stage{Options: o, ctx: ctx, play: play, number: n, starts: map[int]time.Time{}}
		act, err := s.perform()
		if err != nil {
			return summary, fmt.Errorf("act %d: %w", n+1, err)
		}
		summary.Acts = append(summary.Acts, act)
		summary.OK = summary.OK && !slices.ContainsFunc(act.Checks, func(c Check) bool { return !c.Holds })
	}
	return summary, nil
}
