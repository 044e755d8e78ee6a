package step

import (
	"slices"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
)

// trial is the search for a request that a model takes, after it refused one.
// Nothing of it lasts unless the model replies.
//
// It goes round like this. [Run.refused] picks a repair, and journals it in a
// [event.ModelFailed]. Applying that entry calls [trial.next]. [node.generate] then
// makes the request that the trial describes. A reply ends it, in [node.keepRepair].
type trial struct {
	// model names the model that refused.
	model string
	// repair is what the next request changes.
	repair event.Repair
	// tried lists the repairs so far, that one too.
	tried []event.Repair
	// ceiling, unless zero, is the budget that followed the last refusal for length.
	ceiling int
	// summary is set if one was written to meet the repair's budget.
	summary *event.Summarized
	// probe, unless empty, is sent before the repair is tried.
	probe event.Probe
	// takesBare reports that a probe has shown that the model takes a request with no history.
	takesBare bool
	// refusesEarlier reports that the model refuses the earlier turns, even when a harmless message follows them.
	refusesEarlier bool
}

// next moves on to the repair that an entry names.
func (t *trial) next(e *event.ModelFailed) {
	if t.model != e.Model {
		*t = trial{model: e.Model}
	}
	if e.Budget == 0 || e.Budget > t.repair.Budget {
		// With more room, the turns that the summary stands for may fit again.
		t.summary = nil
	}
	if e.Cause == event.TooLong {
		t.ceiling = e.Budget
	}
	if t.probe == event.ProbeEarlier {
		t.refusesEarlier = true
	}
	t.repair = e.Repair
	t.probe = e.Probe
	t.tried = append(t.tried, e.Repair)
}

// repairOption is a repair to try.
type repairOption struct {
	changes []event.Change
	// divisor, unless zero, shrinks the request too. With 4 it must fit in a quarter of its size.
	divisor int
}

func only(changes ...event.Change) repairOption { return repairOption{changes: changes} }

// plain returns an option that leaves nothing but text in alternating messages, and makes more changes besides.
func plain(more ...event.Change) repairOption {
	toText := []event.Change{
		event.Alternate,
		event.NoControlCharacters,
		event.NoReasoning,
		event.FilesAsText,
		event.NoMedia,
		event.CallsAsText,
	}
	return only(append(toText, more...)...)
}

// generalRepairs lists the repairs in the order in which they are tried: those that lose the least come first.
// A history that only grew too long would also pass without its newest part, and the model would then never see
// anything new. So halving comes before the options that leave that part out, and old media go before new.
var generalRepairs = []repairOption{
	only(event.Alternate),
	only(event.NoControlCharacters),
	only(event.NoReasoning),
	only(event.FilesAsText),
	only(event.NoOldMedia),
	only(event.NoNewMedia),
	only(event.Alternate, event.NoReasoning, event.FilesAsText, event.NoMedia),
	only(event.Alternate, event.NoReasoning, event.CallsAsText),
	only(event.Alternate, event.NoUnanswered),
	plain(event.NoUnanswered),
	{divisor: 2},
	plain(event.NoLastTurn),
	{divisor: 4},
	{changes: plain().changes, divisor: 16},
	only(event.NoNewResults),
	plain(event.NoSteps, event.NoArguments),
	plain(event.NoEarlierTurns),
	plain(event.NoEarlierTurns, event.NoSteps, event.NoArguments),
}

// mediaRepairs come first when the provider speaks of an image or a file.
var mediaRepairs = []repairOption{
	only(event.FilesAsText),
	only(event.NoOldMedia),
	only(event.NoNewMedia),
	only(event.NoMedia),
}

// filterRepairs are all that is tried against a content policy. None touches the open turn.
var filterRepairs = []repairOption{
	only(event.NoUnanswered),
	only(event.NoUnanswered, event.NoArguments),
	only(event.NoLastTurn),
	only(event.NoEarlierTurns),
	only(event.Alternate, event.NoEarlierTurns, event.NoArguments),
}

// leastBudget is the smallest size that a request is asked to fit.
const leastBudget = 5 * leastKept

// nextRepair returns the repair to try after a refusal. It passes over those that
// would send what was refused already, and reports false when none is left.
func (n *node) nextRepair(asked *Generate, refusal *agent.ModelError) (event.Repair, bool) {
	t := n.trialOf(asked.Model)
	if refusal.TooLong {
		if repair, shrinks := n.shorter(asked, t); shrinks {
			return repair, true
		}
	}
	messagesWith := func(repair event.Repair) []agent.Message {
		return n.messagesUnder(asked.Model, trial{repair: repair})
	}
	unrepaired := messagesWith(event.Repair{})
	refused := [][]agent.Message{unrepaired}
	for _, repair := range t.tried {
		refused = append(refused, messagesWith(repair))
	}
	for _, repair := range t.candidates(refusal, sizeOf(unrepaired...)) {
		messages := messagesWith(repair)
		same := func(other []agent.Message) bool { return slices.EqualFunc(messages, other, sameMessage) }
		if !slices.ContainsFunc(refused, same) {
			return repair, true
		}
	}
	return event.Repair{}, false
}

// candidates returns the repairs that suit a refusal, in order, for a request of so many bytes.
func (t trial) candidates(refusal *agent.ModelError, size int) (repairs []event.Repair) {
	if refusal.Filtered {
		// The provider did not object to the form of the last request, so its changes stay.
		for _, option := range filterRepairs {
			changes := slices.Concat(t.repair.Changes, option.changes)
			slices.Sort(changes)
			repairs = append(repairs, event.Repair{Changes: slices.Compact(changes), Budget: t.repair.Budget})
		}
		return repairs
	}
	options := generalRepairs
	if refusal.BadImage {
		options = slices.Concat(mediaRepairs, generalRepairs)
	}
	ceiling := t.ceiling
	if refusal.TooLong {
		// Cutting text has not helped, so what is too large is something else.
		ceiling = 0
	}
	for _, option := range options {
		repair := event.Repair{Changes: option.changes, Budget: ceiling}
		if option.divisor > 0 {
			repair.Budget = smallest(ceiling, max(size/option.divisor, leastBudget))
		}
		repairs = append(repairs, repair)
	}
	return repairs
}

// shorter returns the last repair with a smaller budget, and whether that shrinks the request.
func (n *node) shorter(asked *Generate, t trial) (event.Repair, bool) {
	const percentKept = 60
	sent := sizeOf(asked.Request.Messages...)
	budget := sent
	for _, tried := range t.tried {
		budget = smallest(budget, tried.Budget)
	}
	t.repair.Budget = budget * percentKept / 100
	if t.repair.Budget < leastBudget {
		return event.Repair{}, false
	}
	shrinks := asked.Purpose == ForSummary || sizeOf(n.messagesUnder(asked.Model, t)...) < sent
	return t.repair, shrinks
}

// smallest returns the least of the limits. Zero stands for no limit.
func smallest(limits ...int) (least int) {
	for _, limit := range limits {
		if least == 0 || (limit > 0 && limit < least) {
			least = limit
		}
	}
	return least
}

// sameMessage compares two forms of one message. Their sizes tell whether an image or a call was left out, and no
// change alters one in place.
func sameMessage(a, b agent.Message) bool {
	return a.Role == b.Role && a.Content == b.Content && sizeOf(a) == sizeOf(b)
}

// isLossless reports that a model sees as much with the repair as without.
func isLossless(r event.Repair) bool {
	return r.Budget == 0 && !slices.ContainsFunc(r.Changes, func(c event.Change) bool { return c != event.Alternate })
}
