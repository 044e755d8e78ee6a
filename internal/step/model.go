package step

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/text"
)

// limit returns the size in bytes that n's next request must fit.
func (n *node) limit() int {
	limit := cmp.Or(n.turn.budget, math.MaxInt)
	if n.def.ContextTokens > 0 {
		limit = min(limit, n.history.bytesFor(n.def.ContextTokens))
	}
	return limit
}

const summaryInstructions = "Summarise the conversation below for an assistant that will continue it without seeing it. " +
	"Keep what the user wants, the facts and identifiers found, every action already taken with its outcome, and what is still open. " +
	"Reply with the summary only."

func (n *node) generate() *Generate {
	g := &Generate{Key: Key{Agent: n.uid}, AgentID: n.id, Seq: n.seq, Model: n.def.Model, Timeout: n.def.ModelTimeout}
	limit := n.limit()
	if n.history.size > limit {
		if keep, worthwhile := n.history.cut(limit); worthwhile {
			g.Through = keep.turn - 1
			g.Request = agent.Request{Instructions: summaryInstructions,
				Messages: []agent.Message{{Role: agent.RoleUser, Content: n.history.transcript(keep, limit)}}}
			return g
		}
	}
	g.Request = n.def.request
	g.Request.Messages = n.history.fit(limit)
	return g
}

func (r *Run) modelFinished(n *node, asked *Generate, result Result) {
	if result.Err != nil {
		r.modelFailed(n, asked, result.Err)
		return
	}
	reply, err := n.entryFor(result.Response)
	switch {
	case err != nil:
		r.failTurn(n, err.Error())
		return
	case asked.Through > 0 && strings.TrimSpace(reply.Text) == "":
		r.modelFailed(n, asked, errors.New("the model wrote no summary"))
	case asked.Through > 0:
		r.emit(n, &journal.Summarized{Text: reply.Text, Through: asked.Through, Usage: reply.Usage, Skip: n.skipFor(asked.Through), Bindings: n.bindings})
	default:
		r.emit(n, reply)
	}
	if r.root.turn != nil && r.root.turn.caller != "" {
		r.plan.Caller = r.root.turn.caller
		r.plan.Tokens += reply.Usage.Total()
	}
	if asked.Through == 0 && len(reply.Calls) == 0 {
		r.conclude(n, reply.Text)
	}
}

// skipFor returns how many entries precede the turns after through, and every call that is still open.
func (n *node) skipFor(through int64) int64 {
	first := n.history.turns[n.history.after(through)].seq
	for _, c := range n.detached {
		first = min(first, c.turn.seq)
	}
	return first - 1
}

// entryFor cleans a response, and numbers its calls.
func (n *node) entryFor(resp agent.Response) (*journal.ModelReplied, error) {
	opaque, err := text.JSON(resp.Opaque, n.def.Limits.JSONDepth)
	if err != nil {
		return nil, fmt.Errorf("the model's opaque data is not usable JSON: %w", err)
	}
	e := &journal.ModelReplied{Text: text.Valid(resp.Text), Opaque: opaque, Usage: resp.Usage, Truncated: resp.Truncated}
	size := len(e.Text) + len(opaque)
	taken := map[string]bool{"": true}
	for i, c := range resp.ToolCalls {
		id := strconv.FormatInt(n.turns, 10) + "." + strconv.Itoa(n.turn.numbered+i+1)
		c = agent.ToolCall{ID: text.Valid(c.ID), Name: text.Valid(c.Name), Arguments: text.Valid(c.Arguments)}
		if taken[c.ID] {
			c.ID = "call_" + strings.ReplaceAll(id, ".", "_")
		}
		taken[c.ID] = true
		size += len(c.Arguments)
		e.Calls = append(e.Calls, journal.ModelCall{Call: id, ToolCall: c})
	}
	if size > n.def.Limits.ResultBytes {
		return nil, fmt.Errorf("the model's reply of %d bytes is over the limit of %d", size, n.def.Limits.ResultBytes)
	}
	return e, nil
}
