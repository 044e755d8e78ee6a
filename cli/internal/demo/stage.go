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

// stage is one act being played.
type stage struct {
	Options
	ctx    context.Context
	play   play
	number int
	// starts says when each process was started.
	starts map[int]time.Time
}

func (s *stage) say(kind Kind, text, detail string) { s.Say(Line{kind, text, detail}) }

func (s *stage) watched() bool { return s.Dashboard != "" }

func (s *stage) pause() {
	if s.watched() {
		pace.Sleep(s.ctx, beat)
	}
}

func (s *stage) perform() (Act, error) {
	act := Act{Title: s.play.title, AgentID: s.play.id}
	s.say(Heading, fmt.Sprintf("Act %d · %s", s.number+1, act.Title), "")
	s.say(Prose, s.play.story, "")
	if s.watched() {
		s.say(Prose, "Watch it at "+s.Dashboard+"/agents/"+s.play.id, "")
	}
	for i, crash := range append(slices.Clone(s.play.crashes), crash{}) {
		if i > 0 || s.number > 0 {
			s.pause()
		}
		job := job{Dir: s.Dir, Model: s.Model, Act: s.number, First: i == 0, Watched: s.watched(), Hold: crash.in}
		if err := s.runProcess(job, crash, &act); err != nil {
			return act, err
		}
	}
	records, err := readRecords(filepath.Join(s.Dir, Records), s.play.id)
	if err != nil {
		return act, err
	}
	act.Checks, act.ResumedMS = s.play.judge(records), resumedAfter(records, s.starts)
	s.say(Subheading, "What the tools and the model wrote down themselves, outside Legion", "")
	for _, check := range act.Checks {
		kind := Fails
		if check.Holds {
			kind = Holds
		}
		s.say(kind, check.Claim, check.Evidence)
	}
	if len(act.ResumedMS) > 0 {
		s.say(Prose, fmt.Sprintf("An interrupted call was running again within %d ms of its new process being started.", slices.Max(act.ResumedMS)), "")
	}
	return act, nil
}

// runProcess runs one worker until the crash is due, or with none until the turn ends.
func (s *stage) runProcess(job job, crash crash, act *Act) error {
	started := time.Now()
	w, err := startWorker(s.ctx, append(slices.Clone(s.Worker), string(text.Marshal(job))))
	if err != nil {
		return err
	}
	defer w.kill()
	for pid := 0; ; {
		signal, err := w.next(s.patience())
		if err != nil {
			return err
		}
		switch signal.Kind {
		case booted:
			pid, s.starts[signal.PID] = signal.PID, started
			s.sayBoot(pid, job.First)
		case recorded:
			s.play.narrate(s, signal.Record)
		case snippet:
			s.say(Code, signal.Text, "")
		case asking:
			s.say(Step, "refund "+signal.Request.Order+" waits for approval", dollars(signal.Request.Amount))
			if !crash.atApproval {
				if err := s.approve(w, signal.Request); err != nil {
					return err
				}
				continue
			}
			fallthrough
		case holding:
			w.kill()
			act.Killed = append(act.Killed, pid)
			s.say(Kill, fmt.Sprintf("%s process %d", killName, pid), crash.where)
			return nil
		case replied:
			if crash.where != "" {
				return s.astray("the turn ended before the crash %s, with the reply %.200q", crash.where, signal.Text)
			}
			act.Reply = signal.Text
			s.say(Step, "reply", signal.Text)
			return w.finish()
		case stuck:
			return s.astray("%s", signal.Text)
		}
	}
}

func (s *stage) sayBoot(pid int, first bool) {
	if first {
		s.say(Boot, fmt.Sprintf("process %d sends the message", pid), fmt.Sprintf("%q", s.play.message))
	} else {
		s.say(Boot, fmt.Sprintf("process %d boots", pid), "with recovery on; it is sent no message")
	}
}

func (s *stage) approve(w *worker, r request) error {
	if s.watched() {
		s.say(Person, "your turn: approve or deny it", "at "+s.Dashboard)
		return nil
	}
	s.say(Person, "the demo approves it", "in your place, as the approve command would")
	book, err := openBook(filepath.Join(s.Dir, Records), s.play.id, func(record) {})
	if err != nil {
		return err
	}
	defer book.close()
	if err := book.write(record{Name: approval, Subject: r.Order, Finished: true}); err != nil {
		return err
	}
	return w.approve(r.ID)
}

// patience is how long a worker may be silent.
func (s *stage) patience() time.Duration {
	if s.watched() {
		return math.MaxInt64 // It may be waiting for the person, who has Ctrl-C.
	}
	if s.Model == "" {
		return time.Minute
	}
	return 2 * modelTimeout
}

func (s *stage) astray(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if s.Model == "" {
		return err
	}
	return errors.Join(err, fmt.Errorf("the demo needs %s to make the calls that it is asked for, one at a time: try another model, or leave --model out", s.Model))
}
