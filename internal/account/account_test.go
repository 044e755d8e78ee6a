package account

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/legion-go/legion/story"
)

// The stories of today's journals are tested in test/runtime, and in the simulation.

func entriesOf(lines string) (entries [][]byte) {
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		entries = append(entries, []byte(strings.TrimSpace(line)))
	}
	return entries
}

// version1 has no definition, no outcomes, and a marker only for the call that is at most once.
const version1 = `
	turn_started 1 {"turn":1,"content":"Go."}
	model_replied 2 {"calls":[{"call":"1.1","name":"look"},{"call":"1.2","name":"helper"},{"call":"1.3","name":"pay"}]}
	wait_started 2 {"call":"1.3","request":"req_1","kind":"approval","tool":"pay"}
	recovered 5 {"attempt":0,"process":"p","interrupted":["1.1","1.2"]}
	child_started 5 {"call":"1.2","agent_id":"helper-1"}
	call_ended 6 {"call":"1.1","value":1}
	call_ended 7 {"call":"1.2","value":2}
	wait_ended 8 {"call":"1.3","request":"req_1","decision":"approve"}
	call_started 8 {"call":"1.3"}
	call_ended 9 {"call":"1.3","value":3}
	model_replied 10 {"calls":[{"call":"1.4","name":"run_code","arguments":"{\"code\":\"x\"}"}]}
	call_made 11 {"call":"1.4.1","snippet":"1.4","tool":"look","arguments":{}}
	call_ended 11 {"call":"1.4.1","error":"not run: the arguments are wrong"}
	call_ended 12 {"call":"1.4","final":"Done."}
	turn_ended 12 {"turn":1,"outcome":"replied","result":"Done."}
`

func TestAJournalOfVersion1(t *testing.T) {
	told := Of(entriesOf(version1), Standing{})
	var got []string
	for _, item := range told.Items {
		line := string(item.Kind)
		if step := item.Step; step != nil {
			line = strings.TrimSpace(line + " " + string(step.State) + " " + string(step.Repeat))
		}
		got = append(got, line)
	}
	want := []string{
		"message", "model done", "call done may_have_run_again", "sub_agent done", "call done", "handover",
		"model done", "code done", "call not_run", "result",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if text := told.Items[5].Text; strings.Contains(text, "helper") {
		t.Errorf("the sub-agent had not begun, but the handover says %q", text)
	}
}

// A journal may be damaged in any way, and its story is what an operator then has to go by.
func TestEntriesInAnyOrderGiveAStory(t *testing.T) {
	entries := append(entriesOf(version1), entriesOf(`
		turn_failed 3 {"turn":1,"error":"e","model_call":"lost"}
		resumed 3 {}
		forked 3 {"from":"a"}
		recovered 3 {"attempt":1}
		task_started 3 {"call":"1.1"}
		task_lost 3 {"call":"1.1","reason":"r"}
		attempt_failed 3 {"call":"1.1","error":"e","handover":true}
		call_reset 3 {"call":"1.3"}
		model_failed 3 {"cause":"shutdown"}
		model_replied 3 {"definition":{"max_parallel_calls":1,"tools":[{"name":"look","read_only":true}]}}
		call_made 3 {"call":"1.1","kind":"step","tool":"look","read_only":true}
		wait_started 3 {"call":"1.1","request":"req_2","kind":"result"}
		call_ended 3 {"call":"1.1","posted":true}
		call_ended 4 {"call":"1.1","error":"e","cause":"cancelled"}
		workflow_held 3 {"reason":"r"}
		cancel_requested 3 {}
		started_afresh 3 {"skips_earlier":true,"signals":[{"id":1}]}
		signal_received 3 {"id":1}
		signal_taken 3 {"id":1}
		not an entry
	`)...)
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		journal := make([][]byte, r.IntN(40))
		for i := range journal {
			journal[i] = entries[r.IntN(len(entries))]
		}
		standing := Standing{IsWorkflow: r.IntN(2) == 0, Unread: r.Int64N(2)}
		for n, item := range Of(journal, standing).Items {
			if item.N != n || (item.Kind == story.Crash && item.Text == "") {
				t.Fatalf("item %d is %+v, after %q", n, item, journal)
			}
		}
	}
}
