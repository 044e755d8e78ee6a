package legion

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/replay"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/store"
)

// ReplayOptions says how [Config.Replay] goes about it. With the zero value no model is asked.
type ReplayOptions struct {
	// Live also puts each recorded model step to today's instructions, tools and model. The provider charges for that.
	Live bool
	// AnyArguments names the tools and sub-agents whose arguments the model may write otherwise, as it will if
	// they are prose. Their calls are compared by name alone.
	AnyArguments []string
	// OnRun, if set, is given each run as soon as it has been replayed.
	OnRun func(Replay)
}

// ReplayReport is what [Config.Replay] found.
type ReplayReport struct {
	Runs []Replay `json:"runs"`
	// Usage is what the replay spent on models.
	Usage agent.Usage `json:"usage"`
}

// Replay is what today's code makes of one recorded run, with its sub-agents.
type Replay struct {
	AgentID string `json:"agent_id"`
	// Agent is the name of its definition.
	Agent string `json:"agent"`
	// File is the file that the case was read from, if it was.
	File string `json:"file,omitempty"`
	// Differences are in the order of each agent's journal, and the root's come first.
	Differences []Difference `json:"differences,omitempty"`
	// Errors are the parts that could not be compared, as when the model failed.
	Errors []ReplayError `json:"errors,omitempty"`
	// Changes lists how the instructions, models and tools differ from the recorded ones. They fail no replay.
	Changes []string `json:"changes,omitempty"`
	// Calls and ModelSteps count what the record holds.
	Calls      int `json:"calls"`
	ModelSteps int `json:"model_steps"`
	// Usage is what replaying the run spent on models. RecordedUsage is what its model steps had used.
	Usage         agent.Usage `json:"usage"`
	RecordedUsage agent.Usage `json:"recorded_usage"`
}

// ReplayPlace is a place in a recorded run.
type ReplayPlace struct {
	// AgentID is the root, or the sub-agent, in whose journal the place is.
	AgentID string `json:"agent_id"`
	// Turn and Seq are zero if the place is the whole journal. Seq is the number of an entry, as in [Event].
	Turn int64 `json:"turn,omitempty"`
	Seq  int64 `json:"seq,omitempty"`
	// Call is the id of a call, as in "3.1", if the place is one.
	Call string `json:"call,omitempty"`
}

// Difference is one thing that today's code does otherwise than the record says.
type Difference struct {
	ReplayPlace
	// Summary says what differs, for a person.
	Summary string `json:"summary"`
	// Recorded lists the calls that only the record has, and Today those that only today's code makes.
	// Two results of a workflow are given as calls of "return".
	Recorded []ReplayedCall `json:"recorded,omitempty"`
	Today    []ReplayedCall `json:"today,omitempty"`
}

// ReplayedCall is a call in a [Difference].
type ReplayedCall struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// ReplayError is a part of a run that could not be compared.
type ReplayError struct {
	ReplayPlace
	Error string `json:"error"`
}

// Replay tries recorded runs against c's agents and workflows. Every result comes from the record: it runs no tool
// and no step, and it neither needs nor touches c.Store. The cases come from [CaseFiles] or [Config.StoredCases].
//
// What it finds is in the report, and [ReplayReport.Err] makes an error of that. Its own error is that of
// [Config.Validate], of reading a case, or of ctx. The report then has what was done so far.
func (c Config) Replay(ctx context.Context, cases iter.Seq2[*Case, error], opts ReplayOptions) (ReplayReport, error) {
	report := ReplayReport{Runs: []Replay{}}
	c.Store = noStore{}
	s, err := c.resolve()
	if err != nil {
		return report, err
	}
	replayer := &replay.Replayer{Live: opts.Live, AnyArguments: opts.AnyArguments}
	for recorded, err := range cases {
		if err != nil {
			return report, err
		}
		run := s.replay(ctx, replayer, recorded)
		report.Usage = report.Usage.Add(run.Usage)
		if err := ctx.Err(); err != nil {
			return report, err
		}
		report.Runs = append(report.Runs, run)
		if opts.OnRun != nil {
			opts.OnRun(run)
		}
	}
	return report, nil
}

// noStore lets a configuration be resolved for work that uses no store.
type noStore struct{ store.Store }

func (s *settings) replay(ctx context.Context, replayer *replay.Replayer, recorded *Case) Replay {
	run := Replay{AgentID: recorded.AgentID(), Agent: recorded.Agent(), File: recorded.file}
	whole := ReplayPlace{AgentID: run.AgentID}
	root := s.catalog.Get(recorded.root().Name)
	switch {
	case root == nil && s.isLate(run.Agent):
		run.Errors = []ReplayError{{whole, run.Agent + " is a late agent: to replay it, list it in Config.Agents"}}
	case root == nil:
		summary := journal.Describe(recorded.root().Name) + " is not defined"
		run.Differences = []Difference{{ReplayPlace: whole, Summary: summary}}
	}
	for _, stored := range recorded.agents {
		// A sub-agent that is gone shows as a difference in its parent's call.
		if def := root.Find(stored.Head.Name); def != nil {
			run.add(stored.Head, replayer.Replay(ctx, def, stored))
		}
	}
	return run
}

// add adds what the replay of one of the run's agents found.
func (r *Replay) add(head store.Head, result replay.Result) {
	placeOf := func(at step.Position) ReplayPlace {
		return ReplayPlace{AgentID: head.ID, Turn: at.Turn, Seq: at.Seq, Call: at.Call}
	}
	slices.SortStableFunc(result.Differences, func(a, b step.Difference) int { return cmp.Compare(a.Seq, b.Seq) })
	for _, d := range result.Differences {
		r.Differences = append(r.Differences, Difference{
			ReplayPlace: placeOf(d.Position),
			Summary:     d.Summary,
			Recorded:    replayedCalls(d.Recorded),
			Today:       replayedCalls(d.Today),
		})
	}
	for _, failure := range result.Failures {
		r.Errors = append(r.Errors, ReplayError{ReplayPlace: placeOf(failure.Position), Error: failure.Err.Error()})
	}
	for _, change := range result.Changes {
		if head.Parent != "" {
			change = fmt.Sprintf("in %s, %s", step.DescribeChild(head.Name), change)
		}
		if !slices.Contains(r.Changes, change) {
			r.Changes = append(r.Changes, change)
		}
	}
	r.Calls += result.Calls
	r.ModelSteps += result.Steps
	r.Usage = r.Usage.Add(result.Usage)
	r.RecordedUsage = r.RecordedUsage.Add(result.RecordedUsage)
}

func replayedCalls(calls []step.MadeCall) (replayed []ReplayedCall) {
	for _, c := range calls {
		replayed = append(replayed, ReplayedCall(c))
	}
	return replayed
}

// Err returns nil if every run was compared in full and none differs. Otherwise it describes all that was found.
func (r ReplayReport) Err() error {
	var errs []error
	for _, run := range r.Runs {
		errs = append(errs, run.Err())
	}
	return errors.Join(errs...)
}

// Err is [ReplayReport.Err] for one run.
func (r Replay) Err() error {
	var lines []string
	for _, d := range r.Differences {
		lines = append(lines, fmt.Sprintf("%s: %s", d.ReplayPlace, d.Summary))
		for _, c := range d.Recorded {
			lines = append(lines, "  recorded: "+c.String())
		}
		for _, c := range d.Today {
			lines = append(lines, "  today:    "+c.String())
		}
	}
	for _, e := range r.Errors {
		lines = append(lines, fmt.Sprintf("%s: not compared: %s", e.ReplayPlace, e.Error))
	}
	if len(lines) == 0 {
		return nil
	}
	return fmt.Errorf("the replay of %s:\n  %s", cmp.Or(r.File, r.AgentID), strings.Join(lines, "\n  "))
}

// String returns, for example, "customer-42, call 3.1" or "customer-42, turn 3, entry 12".
func (p ReplayPlace) String() string {
	switch {
	case p.Call != "":
		return fmt.Sprintf("%s, call %s", p.AgentID, p.Call)
	case p.Seq != 0:
		return fmt.Sprintf("%s, turn %d, entry %d", p.AgentID, p.Turn, p.Seq)
	default:
		return p.AgentID
	}
}

// String returns the tool and the start of the arguments.
func (c ReplayedCall) String() string {
	const argumentBytes = 2000
	return strings.TrimSpace(c.Tool + " " + text.Clip(string(c.Arguments), argumentBytes))
}
