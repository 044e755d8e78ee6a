// Package demo is the story that `legion demo` and the tour both tell. It runs agents in child
// processes and kills those. Then it checks what ran twice, from records that Legion has no part in.
//
// The package imports no real model, so that the tour builds quickly. Package cli hands those in.
package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/legion-go/legion/cli/internal/screen"
)

// The files that the demo leaves in its folder.
const (
	Database = "legion.db"
	Records  = "records.jsonl"
)

// FirstAgentID is the id of the conversation in the first act.
const FirstAgentID = "order-1017"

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
	// Out is where the story is printed.
	Out *screen.Screen
}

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
	// ResumedMS has a number for each call that a kill cut short: the time
	// from the start of the next process until the call began again.
	ResumedMS []int64 `json:"resumed_ms"`
	Checks    []Check `json:"checks"`
}

// Check is a claim, and what the records say of it.
type Check struct {
	Claim    string `json:"claim"`
	Holds    bool   `json:"holds"`
	Evidence string `json:"evidence"`
}

// Introduce prints the title. aboutModel is a sentence that says which model is used.
func Introduce(out *screen.Screen, aboutModel string) {
	p := printer{out}
	p.heading("Legion: kill the process, and the agents finish their work")
	p.prose("The processes, the kills and the SQLite file are real. The shop is not.\n" + aboutModel)
}

// Run runs both acts. An error means that one could not be run to its end.
func Run(ctx context.Context, o Options) (Summary, error) {
	summary := Summary{Model: o.Model, OK: true}
	if o.Model == "" {
		summary.Model = "scripted"
	}
	for index := range scenarios {
		act, err := runAct(ctx, o, index)
		if err != nil {
			return summary, fmt.Errorf("act %d: %w", index+1, err)
		}
		summary.Acts = append(summary.Acts, act)
		if slices.ContainsFunc(act.Checks, func(c Check) bool { return !c.Holds }) {
			summary.OK = false
		}
	}
	return summary, nil
}

// Conclude prints the last lines, which end with hints on what to try next.
// If a check does not hold, it prints nothing and returns an error.
func Conclude(o Options, summary Summary, hints string) error {
	if !summary.OK {
		const failure = "the records do not bear out every claim"
		if o.Model == "" {
			return errors.New(failure)
		}
		return fmt.Errorf("%s; %s may have made other calls than it was asked for: "+
			"look with --keep, or leave --model out", failure, o.Model)
	}
	kills := 0
	for _, act := range summary.Acts {
		kills += len(act.Killed)
	}
	p := printer{o.Out}
	p.heading(fmt.Sprintf("%d kills, and no finished step ran twice.", kills))
	p.prose(hints)
	return nil
}
