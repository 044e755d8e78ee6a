package step

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/media"
)

// rewrites says what each change does to a history, in the order in which they are
// made. A rewrite may change the slice that it is given, but nothing that it points to.
var rewrites = []struct {
	change  event.Change
	rewrite func([]item) []item
}{
	{event.NoControlCharacters, each(withoutControlCharacters)},
	{event.NoReasoning, each(withoutReasoning)},
	{event.FilesAsText, each(withFilesAsText)},
	{event.NoOldMedia, eachAnswered(withoutMedia)},
	{event.NoNewMedia, eachUnanswered(withoutMedia)},
	{event.NoMedia, each(withoutMedia)},
	{event.NoNewResults, eachUnanswered(withoutResult)},
	{event.CallsAsText, callsAsText},
	{event.NoUnanswered, withoutUnanswered},
	{event.NoLastTurn, withoutLastTurn},
	{event.NoEarlierTurns, withoutEarlierTurns},
	{event.NoSteps, withoutSteps},
	// This one is last, so that it reaches the gaps that those above make.
	{event.NoArguments, withoutArguments},
}

// changed returns h as it is after the changes.
func (h *history) changed(changes []event.Change) *history {
	if len(changes) == 0 {
		return h
	}
	items := h.items()
	for _, r := range rewrites {
		if slices.Contains(changes, r.change) {
			items = r.rewrite(items)
		}
	}
	next := h.withItems(items)
	next.alternates = h.alternates || slices.Contains(changes, event.Alternate)
	return next
}

// each turns a rewrite of one item into a rewrite of all of them.
func each(rewrite func(item) item) func([]item) []item {
	return func(items []item) []item {
		for i, it := range items {
			items[i] = rewrite(it)
		}
		return items
	}
}

func eachAnswered(rewrite func(item) item) func([]item) []item {
	return each(func(it item) item {
		if it.answered {
			return rewrite(it)
		}
		return it
	})
}

func eachUnanswered(rewrite func(item) item) func([]item) []item {
	return each(func(it item) item {
		if it.answered {
			return it
		}
		return rewrite(it)
	})
}

const refusedByProvider = "because the provider would not take them"

func withoutControlCharacters(it item) item {
	it.Content = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && !unicode.IsSpace(r) {
			return unicode.ReplacementChar
		}
		return r
	}, it.Content)
	return it
}

func withoutReasoning(it item) item {
	it.Opaque = nil
	return it
}

func withFilesAsText(it item) item {
	it.Message = media.InlineText(it.Message)
	return it
}

// withoutMedia keeps text files, which a model that reads no images can still read.
func withoutMedia(it item) item {
	texts := slices.DeleteFunc(slices.Clone(it.Files), func(f agent.File) bool { return !media.IsText(f.MediaType) })
	if len(it.Images) > 0 {
		it.Content += fmt.Sprintf("\n[%d image(s) left out here, %s.]", len(it.Images), refusedByProvider)
	}
	if left := len(it.Files) - len(texts); left > 0 {
		it.Content += fmt.Sprintf("\n[%d file(s) left out here, %s.]", left, refusedByProvider)
	}
	it.Images = nil
	it.Files = texts
	return it
}

func withoutResult(it item) item {
	if it.kind != resultKind {
		return it
	}
	it.Content = gapFor(it, gapBytes).Content
	it.Images = nil
	it.Files = nil
	return it
}

// gapFor returns the gap that stands for one refused item, and lists its calls in room bytes.
func gapFor(it item, room int) item { return leaveOut([]item{it}, 0, 1, refusedByProvider, room)[0] }

// callsAsText writes each call out with its result. That goes into a message of the runtime,
// since a model that found such text among its own would imitate it.
func callsAsText(items []item) []item {
	// calls holds those of the last reply whose results have not come yet.
	var calls []agent.ToolCall
	for i := range items {
		it := &items[i]
		switch {
		case len(it.ToolCalls) > 0:
			calls = it.ToolCalls
			it.ToolCalls = nil
			it.Opaque = nil
		case it.Role == agent.RoleTool && len(calls) > 0:
			it.Message = callAsText(calls[0], it.Message)
			calls = calls[1:]
		}
	}
	return items
}

func callAsText(c agent.ToolCall, result agent.Message) agent.Message {
	label := "The result"
	if result.IsError {
		label = "The error"
	}
	output := asToolOutput(result.Content)
	return agent.Message{
		Role:    agent.RoleSystem,
		Content: fmt.Sprintf("You called %s with %s\n%s follows. %s", c.Name, c.Arguments, label, output),
		Images:  result.Images,
		Files:   result.Files,
	}
}

// lastAnswered returns the index of the last item before the open turn that a reply has followed, or -1.
func lastAnswered(items []item) int {
	i := startOfLastTurn(items) - 1
	for i >= 0 && !items[i].answered {
		i--
	}
	return i
}

// withoutUnanswered leaves out what earlier turns added after the last reply.
func withoutUnanswered(items []item) []item {
	start := lastAnswered(items) + 1
	for start > 0 && start < len(items) && items[start].kind == resultKind {
		start-- // A call goes with its results.
	}
	return leaveOut(items, start, startOfLastTurn(items), refusedByProvider, gapBytes)
}

// withoutLastTurn leaves out the last earlier turn that had a reply, and those after it.
func withoutLastTurn(items []item) []item {
	start := 0
	if last := lastAnswered(items); last >= 0 {
		start = startOfTurn(items, items[last].turn)
	}
	return leaveOut(items, start, startOfLastTurn(items), refusedByProvider, gapBytes)
}

func withoutEarlierTurns(items []item) []item {
	return leaveOut(items, 0, startOfLastTurn(items), refusedByProvider, gapBytes)
}

// withoutSteps leaves out all of the open turn but its first message.
func withoutSteps(items []item) []item {
	return leaveOut(items, startOfLastTurn(items)+1, len(items), refusedByProvider, gapBytes)
}

// withoutArguments has each gap only count its calls. So does any gap that later takes
// the place of these items.
func withoutArguments(items []item) []item {
	for i, it := range items {
		items[i].calls = condense(it.calls, 0)
		if it.kind == gapKind && !slices.Equal(items[i].calls, it.calls) {
			items[i] = gapFor(it, 0)
		}
	}
	return items
}

// withoutRefusedTurn returns h with a gap in place of a turn, which is its last. Notices stay.
func (h *history) withoutRefusedTurn(turn int64) *history {
	items := h.items()
	start := startOfTurn(items, turn)
	notices := slices.DeleteFunc(slices.Clone(items[start:]), func(it item) bool { return it.kind != noticeKind })
	return h.withItems(append(leaveOut(items, start, len(items), refusedByProvider, gapBytes), notices...))
}

// withReplacedArguments returns h without what a hook has changed or refused in the calls of its last turn. Until that
// turn ends, its model sees its own calls, or it could not tell what was refused.
func (h *history) withReplacedArguments() *history {
	items := h.items()
	reply := 0
	for i := startOfLastTurn(items); i < len(items); i++ {
		it := items[i]
		switch {
		case len(it.ToolCalls) > 0:
			reply = i
		case it.laterArguments == "":
		case it.Role != agent.RoleTool:
			// A repair has written the call out as text.
			items[i] = leaveOut(items, i, i+1, "because of a hook", gapBytes)[i]
		default:
			calls := slices.Clone(items[reply].ToolCalls)
			calls[i-reply-1].Arguments = it.laterArguments
			items[reply].ToolCalls = calls
			// The provider's own data may repeat the arguments.
			items[reply].Opaque = nil
			items[i].laterArguments = ""
		}
	}
	return h.withItems(items)
}

// withoutUnansweredImages does what format version 1 did after a refused image.
func (h *history) withoutUnansweredImages() *history {
	items := h.items()
	eachUnanswered(withoutMedia)(items[:startOfLastTurn(items)])
	return h.withItems(items)
}

// alternate returns the same conversation in the form that the strictest servers
// ask for: the user and the model take turns, only the model follows a result,
// and only the user shows images and files.
func alternate(messages []agent.Message) []agent.Message {
	noReply := agent.Message{Role: agent.RoleAssistant, Content: "(no reply)"}
	out := make([]agent.Message, 0, len(messages))
	// said gathers what has come from the user's side since the model last spoke.
	var said []agent.Message
	flush := func() {
		if len(said) == 0 {
			return
		}
		if len(out) > 0 && out[len(out)-1].Role == agent.RoleTool {
			out = append(out, noReply)
		}
		out = append(out, joined(said))
		said = nil
	}
	for _, m := range messages {
		switch m.Role {
		case agent.RoleAssistant:
			flush()
			if strings.TrimSpace(m.Content) == "" && len(m.ToolCalls) == 0 {
				m = noReply
			}
			out = append(out, m)
		case agent.RoleTool:
			if len(m.Images)+len(m.Files) > 0 {
				const caption = "From the result of a call above:"
				said = append(said, agent.Message{Content: caption, Images: m.Images, Files: m.Files})
				m.Images = nil
				m.Files = nil
			}
			out = append(out, m)
		default:
			said = append(said, m)
		}
	}
	flush()
	return out
}

// joined returns one message of the user's that holds all the others.
func joined(messages []agent.Message) agent.Message {
	all := agent.Message{Role: agent.RoleUser}
	var contents []string
	for _, m := range messages {
		contents = append(contents, m.Content)
		all.Images = append(all.Images, m.Images...)
		all.Files = append(all.Files, m.Files...)
	}
	all.Content = strings.Join(contents, "\n\n")
	return all
}
