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
	model string
	// repair is what the next request changes. tried has it, and those before it.
	repair event.Repair
	tried  []event.Repair
	// ceiling, unless zero, is the budget after the last refusal that was said to be over length.
	ceiling int
	// summary was written to meet the repair's budget.
	summary *event.Summarized
	// probe, unless empty, is sent before the repair is tried.
	probe event.Probe
	// What the probes have shown: the model takes a request with no history, and
	// refuses the earlier turns even when a harmless message follows them.
	takesBare, refusesEarlier bool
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
	t.refusesEarlier = t.refusesEarlier || t.probe == event.ProbeEarlier
	t.repair, t.probe = e.Repair, e.Probe
	t.tried = append(t.tried, e.Repair)
}

// rung is a repair to try. With a divisor, the request must also shrink to that part of its size.
type rung struct {
	changes []event.Change
	divisor int
}

func only(changes ...event.Change) rung { return rung{changes: changes} }

// plain returns the changes that leave nothing but text in alternating messages, and more.
func plain(more ...event.Change) rung {
	form := []event.Change{event.Alternate, event.NoControlCharacters, event.NoReasoning,
		event.FilesAsText, event.NoMedia, event.CallsAsText}
	return only(append(form, more...)...)
}

// ladder lists the repairs, those that lose the least first. A history that only
// grew too long would also pass without its newest part, and the model would then
// never see anything new. So halving comes before the rungs that leave that out,
// and old media go before new.
var ladder = []rung{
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

// mediaRungs come first when the provider speaks of an image or a file.
var mediaRungs = []rung{only(event.FilesAsText), only(event.NoOldMedia), only(event.NoNewMedia), only(event.NoMedia)}

// filterRungs are all that is tried against a content policy. None touches the open turn.
var filterRungs = []rung{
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
	under := func(repair event.Repair) []agent.Message {
		return n.messagesUnder(asked.Model, trial{repair: repair})
	}
	unrepaired := under(event.Repair{})
	refused := [][]agent.Message{unrepaired}
	for _, repair := range t.tried {
		refused = append(refused, under(repair))
	}
	for _, repair := range t.candidates(refusal, sizeOf(unrepaired...)) {
		messages := under(repair)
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
		// The provider had no quarrel with the form of the last request, so that stays.
		for _, r := range filterRungs {
			changes := slices.Concat(t.repair.Changes, r.changes)
			slices.Sort(changes)
			repairs = append(repairs, event.Repair{Changes: slices.Compact(changes), Budget: t.repair.Budget})
		}
		return repairs
	}
	rungs, ceiling := ladder, t.ceiling
	if refusal.BadImage {
		rungs = slices.Concat(mediaRungs, ladder)
	}
	if refusal.TooLong {
		// Cutting text has not helped, so what is too large is something else.
		ceiling = 0
	}
	for _, r := range rungs {
		repair := event.Repair{Changes: r.changes, Budget: ceiling}
		if r.divisor > 0 {
			repair.Budget = smallest(ceiling, max(size/r.divisor, leastBudget))
		}
		repairs = append(repairs, repair)
	}
	return repairs
}

// shorter returns the last repair with a smaller budget, and whether that shrinks the request.
func (n *node) shorter(asked *Generate, t trial) (event.Repair, bool) {
	sent := sizeOf(asked.Request.Messages...)
	budget := sent
	for _, tried := range t.tried {
		budget = smallest(budget, tried.Budget)
	}
	t.repair.Budget = budget * 6 / 10
	if t.repair.Budget < leastBudget {
		return event.Repair{}, false
	}
	return t.repair, asked.Purpose == ForSummary || sizeOf(n.messagesUnder(asked.Model, t)...) < sent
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

// sameMessage compares two forms of one message. No change alters an image or a call in place.
func sameMessage(a, b agent.Message) bool {
	return a.Role == b.Role && a.Content == b.Content && sizeOf(a) == sizeOf(b)
}

// isLossless reports that a model sees as much with the repair as without.
func isLossless(r event.Repair) bool {
	return r.Budget == 0 && !slices.ContainsFunc(r.Changes, func(c event.Change) bool { return c != event.Alternate })
}
