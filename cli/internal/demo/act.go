package demo

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/internal/text"
)

// pauseForViewer is how long the story stops before each process while a person
// watches. It outlasts the two seconds after which the dashboard's page refreshes.
const pauseForViewer = 3500 * time.Millisecond

// actRunner runs one scenario, in one child process after another.
type actRunner struct {
	Options
	ctx      context.Context
	print    printer
	scenario scenario
	// result is filled in as the act goes on.
	result Act
	// startedAt says when each child was started, by its process id.
	startedAt map[int]time.Time
}

// runAct runs the scenario at this index of [scenarios], and checks its records.
func runAct(ctx context.Context, o Options, index int) (Act, error) {
	s := scenarios[index]
	r := &actRunner{
		Options:   o,
		ctx:       ctx,
		print:     printer{o.Out},
		scenario:  s,
		result:    Act{Title: s.title, AgentID: s.agentID},
		startedAt: map[int]time.Time{},
	}
	r.print.heading(fmt.Sprintf("Act %d · %s", index+1, s.title))
	r.print.prose(s.introduction)
	if r.watched() {
		r.print.prose("Watch it at " + r.Dashboard + "/agents/" + s.agentID)
	}
	for i, crash := range append(slices.Clone(s.crashes), noCrash) {
		firstOfDemo := index == 0 && i == 0
		if r.watched() && !firstOfDemo {
			pace.Sleep(ctx, pauseForViewer)
		}
		job := job{Dir: r.Dir, Model: r.Model, Act: index, First: i == 0, Watched: r.watched(), BlockIn: crash.in}
		if err := r.runChild(job, crash); err != nil {
			return r.result, err
		}
	}
	err := r.checkRecords()
	return r.result, err
}

func (r *actRunner) watched() bool { return r.Dashboard != "" }

// runChild runs one child until the crash is due or, with [noCrash], until the turn ends.
func (r *actRunner) runChild(job job, crash crash) error {
	started := time.Now()
	child, err := startChild(r.ctx, append(slices.Clone(r.Worker), string(text.Marshal(job))))
	if err != nil {
		return err
	}
	defer child.kill()
	for {
		report, err := child.next(r.longestSilence())
		if err != nil {
			return err
		}
		switch report.Kind {
		case booted:
			child.pid = report.PID
			r.startedAt[child.pid] = started
			r.printBoot(child.pid, job.First)
		case recorded:
			r.scenario.printRecord(r.print, report.Record)
		case wroteSnippet:
			r.print.code(report.Text)
		case needsApproval:
			r.print.step("refund "+report.Request.Order+" waits for approval", dollars(report.Request.Amount))
			if crash.atApproval {
				r.kill(child, crash)
				return nil
			}
			if err := r.approve(child, report.Request); err != nil {
				return err
			}
		case blocked:
			r.kill(child, crash)
			return nil
		case replied:
			if crash != noCrash {
				return r.unexpected("the turn ended before the crash %s, with the reply %.200q",
					crash.where, report.Text)
			}
			r.result.Reply = report.Text
			r.print.step("reply", report.Text)
			return child.awaitExit()
		case stuck:
			return r.unexpected("%s", report.Text)
		}
	}
}

func (r *actRunner) printBoot(pid int, first bool) {
	if first {
		r.print.boot(fmt.Sprintf("process %d sends the message", pid), fmt.Sprintf("%q", r.scenario.message))
	} else {
		r.print.boot(fmt.Sprintf("process %d boots", pid), "with recovery on; it is sent no message")
	}
}

func (r *actRunner) kill(child *child, crash crash) {
	child.kill()
	r.result.Killed = append(r.result.Killed, child.pid)
	r.print.kill(fmt.Sprintf("%s process %d", killName(), child.pid), crash.where)
}

// approve approves a refund, unless a person is watching, who is then asked to.
func (r *actRunner) approve(child *child, refund request) error {
	if r.watched() {
		r.print.decision("your turn: approve or deny it", "at "+r.Dashboard)
		return nil
	}
	r.print.decision("the demo approves it", "in your place, as the approve command would")
	recorder, err := openRecorder(filepath.Join(r.Dir, Records), r.scenario.agentID, func(record) {})
	if err != nil {
		return err
	}
	defer recorder.close()
	if err := recorder.write(record{Name: approval, Subject: refund.Order, Finished: true}); err != nil {
		return err
	}
	return child.approve(refund.ID)
}

// checkRecords runs the scenario's checks on what was recorded, and prints them.
func (r *actRunner) checkRecords() error {
	records, err := readRecords(filepath.Join(r.Dir, Records), r.scenario.agentID)
	if err != nil {
		return err
	}
	r.result.Checks = r.scenario.check(records)
	r.result.ResumedMS = resumedAfter(records, r.startedAt)
	r.print.subheading("What the tools and the model wrote down themselves, outside Legion")
	for _, check := range r.result.Checks {
		r.print.check(check)
	}
	if len(r.result.ResumedMS) > 0 {
		const sentence = "An interrupted call was running again within %d ms of its new process being started."
		r.print.prose(fmt.Sprintf(sentence, slices.Max(r.result.ResumedMS)))
	}
	return nil
}

// longestSilence is how long a child may go without a report.
func (r *actRunner) longestSilence() time.Duration {
	if r.watched() {
		return math.MaxInt64 // It may be waiting for the person, who has Ctrl-C.
	}
	if r.Model == "" {
		return time.Minute
	}
	return 2 * modelTimeout
}

// unexpected returns the error for a run that did not follow its scenario. A real model is the likely cause.
func (r *actRunner) unexpected(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if r.Model == "" {
		return err
	}
	return errors.Join(err, fmt.Errorf("the demo needs %s to make the calls that it is asked for, one at a time: "+
		"try another model, or leave --model out", r.Model))
}
