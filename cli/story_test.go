package cli_test

import (
	"testing"

	"github.com/legion-go/legion/story"
)

func TestShowTellsWhatWasInterruptedAndRanAgain(t *testing.T) {
	r := newRig(t)
	r.interrupted("support", "hold", "c")
	r.run(0, "show", "c").shows("Interruptions and repeats", "was cut short")
	close(r.healed)
	r.run(0, "recover", "c")
	r.run(0, "show", "c").shows("Interruptions and repeats", "Handover.", "Ran again: the model call.")
	r.run(0, "show", "c", "--steps").shows("ATTEMPTS", "stopped", "ran again", "succeeded")
	told := decode[story.Story](r.run(0, "show", "c", "--steps", "--json"))
	if want := (story.Counts{Handovers: 1, RanAgain: 1}); told.Counts != want {
		t.Errorf("the counts are %+v, want %+v", told.Counts, want)
	}
}

func TestShowTellsWhatIsOnlyStored(t *testing.T) {
	r := newRig(t)
	request := r.waiting("c", `call ask_human {"question":"Which?"}`)
	r.run(2, "answer", "c", "\u200b", "--request", request, "--detach").says("blank")
	r.run(0, "answer", "c", "This one.", "--request", request, "--detach", "--by", "ann")
	r.run(0, "cancel", "c", "--detach", "--by", "bob")
	r.run(0, "show", "c").
		shows("Stored, and not yet acted on", "answer of ask_human 1.1, by ann", "cancel of turn 1, by bob")
}

func TestRunAndResumeCanBeBoundToWhatWasSeen(t *testing.T) {
	r := newRig(t)
	r.run(1, "run", "support", "fail", "--id", "c", "--first")
	r.run(2, "run", "support", "hello", "--id", "c", "--first").says("exists")
	close(r.healed)
	r.run(5, "resume", "c", "--turn", "2").says("turn 2 of c is not open")
	r.run(0, "resume", "c", "--turn", "1")
}
