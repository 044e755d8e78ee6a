//go:build unix

package integration

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/legion-go/legion/test/support/fakeopenai"
)

// The model of a cluster tries again. It remembers nothing, and makes a call anew whenever the
// request does not show it as done: because it failed, or because nothing tells of it.

// chores are the tools that a turn must call, in groups that run together. Only the sub-agent
// can refund, and it then always reaches max_iterations, so its parent hears that it failed.
var chores = [][]string{{"look", "charge", "email"}, {"ship", "print", "refund"}}

func (l *ledger) reply(req fakeopenai.Request) fakeopenai.Reply {
	message, n := replies(req)
	l.mu.Lock()
	l.modelCalls[fmt.Sprint(message, "#", n)]++
	l.mu.Unlock()
	time.Sleep(effectTime)
	label, _, _ := strings.Cut(message, " ")
	if req.Model == "helper" {
		return calling("refund", fmt.Sprintf(`{"label":%q}`, label))
	}

	var open [][]fakeopenai.ToolCall
	for _, group := range chores {
		var calls []fakeopenai.ToolCall
		for _, tool := range group {
			switch {
			case showsDone(req, deed{tool, label}):
			case tool == "refund":
				calls = append(calls, fakeopenai.ToolCall{
					Name:      "helper",
					Arguments: fmt.Sprintf(`{"task":"%s from step %d"}`, label, n),
				})
			default:
				calls = append(calls, fakeopenai.ToolCall{Name: tool, Arguments: fmt.Sprintf(`{"label":%q}`, label)})
			}
		}
		if len(calls) > 0 {
			open = append(open, calls)
		}
	}
	switch {
	case len(open) == 0:
		return fakeopenai.Reply{Text: "done " + label}
	case req.Model == "coder":
		return runningCode(snippetFor(open))
	default:
		return fakeopenai.Reply{ToolCalls: open[0]}
	}
}

// showsDone reports that a request has the result of a deed, or lists its call as done.
func showsDone(req fakeopenai.Request, d deed) bool {
	call := fmt.Sprintf(`%s({"label":%q})`, d.tool, d.label)
	listed := regexp.MustCompile(regexp.QuoteMeta(call) + `( by helper)?:? done`)
	return slices.ContainsFunc(req.Messages, func(m fakeopenai.Message) bool {
		return m.Role == "tool" && (strings.Contains(m.Content, d.result()) || listed.MatchString(m.Content))
	})
}

// snippetFor returns code that makes groups of calls, and throws after a group in which one failed.
func snippetFor(groups [][]fakeopenai.ToolCall) string {
	code := "const results = [];\n"
	for _, group := range groups {
		code += "for (const settled of await Promise.allSettled(["
		for _, c := range group {
			code += fmt.Sprintf("tools.%s(%s), ", c.Name, c.Arguments)
		}
		code += "])) { if (settled.reason) throw settled.reason; results.push(settled.value); }\n"
	}
	return code + "results"
}
