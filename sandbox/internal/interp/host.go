package interp

import (
	"fmt"
	"strconv"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/sandbox/internal/engine"
	"github.com/legion-go/legion/sandbox/internal/number"
	"github.com/legion-go/legion/sandbox/internal/wire"
)

// host serves the prelude.
func (s *Script) host(args []string) []byte {
	var padded [3]string
	copy(padded[:], args)
	switch operation, a, b := padded[0], padded[1], padded[2]; operation {
	case "call":
		s.call(a, b)
	case "log":
		return strconv.AppendBool(nil, s.output.print(a))
	case "result":
		s.succeed(a)
	case "throw":
		s.ended, s.failure = true, explain(a, stackLines(b), s.snippet)
	case "typeOfNumber":
		return strconv.AppendQuote(nil, string(number.TypeOf(a)))
	case "hasLongNumber":
		return strconv.AppendBool(nil, number.HasLong([]byte(a)))
	case "load":
		return s.load(a)
	case "keep":
		s.variables.keep(a, b, s.snippet)
	case "drop":
		s.variables.drop(a, b, s.snippet)
	}
	return nil
}

// call records a call of a tool, whose argument is JSON, or of sleep, whose
// argument is milliseconds.
func (s *Script) call(tool, argument string) {
	if s.ended {
		return // from a getter or toJSON, while variables are being kept
	}
	call := agent.ScriptCall{Tool: tool}
	if tool == "" {
		ms, _ := strconv.ParseFloat(argument, 64)
		call.Sleep = time.Duration(ms * float64(time.Millisecond))
	} else {
		call.Arguments = []byte(argument)
	}
	if err := s.budget.Spend(call, s.snippet); err != nil {
		engine.Abandon(err)
	}
	s.open[s.made] = tool == ""
	s.made++
	s.output.addCall(call)
}

// succeed ends the script with a result, which is JSON or empty.
func (s *Script) succeed(result string) {
	s.ended = true
	if result == "" {
		return
	}
	value := []byte(result)
	if err := wire.CheckValue(value); err != nil {
		s.failure = fmt.Sprintf("the result %v; return less", err)
		return
	}
	s.result = value
}
