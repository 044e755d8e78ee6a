package demo

import (
	"fmt"
	"strconv"
	"time"

	"github.com/legion-go/legion/agent"
)

// scenario says what happens in an act, and what must be true afterwards.
type scenario struct {
	title        string
	introduction string
	agentID      string
	// message starts the conversation's one turn.
	message string
	// define returns the definition that a worker runs.
	define func(*worker) *agent.Agent
	// callTime is how long each call takes while a person watches.
	callTime time.Duration
	// crashes end one process each. One more process finishes the turn.
	crashes []crash
	// printRecord prints a record as it is written, if it is part of the story.
	printRecord func(printer, record)
	// check says which claims the records of the whole act bear out.
	check func(records) []Check
}

var scenarios = []scenario{orderScenario, refundScenario}

// crash says when a process is killed: inside a call, or while an approval waits.
type crash struct {
	in         toolCall
	atApproval bool
	// where says the same in words, for the story.
	where string
}

// noCrash lets a process finish the turn.
var noCrash crash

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

// ranAgain checks that a call which a kill cut short began twice under one key, and finished once.
func ranAgain(all records, call toolCall) Check {
	began := all.began(call.Tool).about(call.Order)
	finished := all.finished(call.Tool).about(call.Order)
	resent := len(began) == 2 && began[0].Key == began[1].Key && began[0].PID != began[1].PID
	return Check{
		Claim:    fmt.Sprintf("%s %s ran again, under the same key", call.Tool, call.Order),
		Holds:    resent && len(finished) == 1,
		Evidence: fmt.Sprintf("began %s, finished %s", times(len(began)), times(len(finished))),
	}
}

func noModelCallRepeated(all records) Check {
	finished := len(all.finished(modelCall))
	repeats := all.where(func(r record) bool { return r.Name == modelCall }).repeats()
	return Check{
		Claim:    "no finished model call was repeated",
		Holds:    finished > 0 && repeats == 0,
		Evidence: fmt.Sprintf("%d finished, %d repeated", finished, repeats),
	}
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
