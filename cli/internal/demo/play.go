package demo

import (
	"fmt"
	"strconv"
	"time"

	"github.com/legion-go/legion/agent"
)

// play is the script of an act.
type play struct {
	title, story string
	// id is the conversation's, and message starts its one turn.
	id, message string
	agent       func(*shop) *agent.Agent
	// pace is how long each call takes while a person watches.
	pace time.Duration
	// crashes end one process each. One more finishes the turn.
	crashes []crash
	narrate func(*stage, record)
	judge   func(records) []Check
}

var plays = []play{orderPlay, refundPlay}

// crash says when a process is killed: inside a call, or while an approval waits.
type crash struct {
	in         place
	atApproval bool
	where      string
}

// orderID is the argument of a tool that is about one order.
type orderID struct {
	Order string `json:"order" jsonschema:"the order's id, such as 1017"`
}

func (o orderID) subject() string { return o.Order }

type payment struct {
	orderID
	Amount float64 `json:"amount" jsonschema:"in dollars"`
}

func dollars(amount float64) string { return "$" + strconv.FormatFloat(amount, 'f', -1, 64) }

// shortKey keeps the end of a key, which is where the keys of one run differ.
func shortKey(key string) string { return "key …" + key[max(len(key)-12, 0):] }

// ranAgain checks that a call which a kill cut short began twice under one key, and finished once.
func ranAgain(all records, in place) Check {
	began, finished := all.began(in.Tool).about(in.Order), all.finished(in.Tool).about(in.Order)
	check := Check{Claim: fmt.Sprintf("%s %s ran again, under the same key", in.Tool, in.Order),
		Evidence: fmt.Sprintf("began %s, finished %s", times(len(began)), times(len(finished)))}
	check.Holds = len(began) == 2 && len(finished) == 1 && began[0].Key == began[1].Key && began[0].PID != began[1].PID
	return check
}

func noModelCallRepeated(all records) Check {
	calls := all.where(func(r record) bool { return r.Name == modelCall })
	finished, repeats := len(calls.finished(modelCall)), calls.repeats()
	return Check{"no finished model call was repeated", finished > 0 && repeats == 0, fmt.Sprintf("%d finished, %d repeated", finished, repeats)}
}

func times(n int) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return strconv.Itoa(n) + " times"
}
