package step

import (
	"slices"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/journal"
)

// trial is the search for a request that a model takes, after it refused one.
// Nothing of it lasts unless the model replies.
//
// It goes round like this. [Run.refused] picks a repair, and journals it in a
// [journal.ModelFailed]. Applying that entry calls [trial.next]. [node.generate] then
// makes the request that the trial describes. A reply ends it, in [node.keepRepair].
type trial struct {
	model string
	// repair is what the next request changes. tried has it, and those before it.
	repair journal.Repair
	tried  []journal.Repair
	// ceiling, unless zero, is the budget after the last refusal that was said to be over length.
	ceiling int
	// summary was written to meet the repair's budget.
	summary *journal.Summarized
	// probe, unless empty, is sent before the repair is tried.
	probe journal.Probe
	// What the probes have shown: the model takes a request with no history, and
	// refuses the earlier turns even when a harmless message follows them.
	takesBare, refusesEarlier bool
}

// next moves on to the repair that an entry names.
func (t *trial) next(e *journal.ModelFailed) {
	if t.model != e.Model {
		*t = trial{model: e.Model}
	}
	if e.Budget == 0 || e.Budget > t.repair.Budget {
		// With more room, the turns that the summary stands for may fit again.
		t.summary = nil
	}
	if e.Cause == journal.TooLong {
		t.ceiling = e.Budget
	}
	t.refusesEarlier = t.refusesEarlier || t.probe == journal.ProbeEarlier
	t.repair, t.probe = e.Repair, e.Probe
	t.tried = append(t.tried, e.Repair)
}

// rung is a repair to try. With a divisor, the request must also shrink to that part of its size.
type rung struct {
	changes []journal.Change
	divisor int
}

func only(changes ...journal.Change) rung { return rung{changes: changes} }

// plain returns the changes that leave nothing but text in alternating messages, and more.
func plain(more ...journal.Change) rung {
	form := []journal.Change{journal.Alternate, journal.NoControlCharacters, journal.NoReasoning,
		journal.FilesAsText, journal.NoMedia, journal.CallsAsText}
	return only(append(form, more...)...)
}

// ladder lists the repairs, those that lose the least first. A history that only
// grew too long would also pass without its newest part, and the model would then
// never see anything new. So halving comes before the rungs that leave that out,
// and old media go before new.
var ladder = []rung{
	only(journal.Alternate),
	only(journal.NoControlCharacters),
	only(journal.NoReasoning),
	only(journal.FilesAsText),
	only(journal.NoOldMedia),
	only(journal.NoNewMedia),
	only(journal.Alternate, journal.NoReasoning, journal.FilesAsText, journal.NoMedia),
	only(journal.Alternate, journal.NoReasoning, journal.CallsAsText),
	only(journal.Alternate, journal.NoUnanswered),
	plain(journal.NoUnanswered),
	{divisor: 2},
	plain(journal.NoLastTurn),
	{divisor: 4},
	{changes: plain().changes, divisor: 16},
	only(journal.NoNewResults),
	plain(journal.NoSteps, journal.NoArguments),
	plain(journal.NoEarlierTurns),
	plain(journal.NoEarlierTurns, journal.NoSteps, journal.NoArguments),
}

// mediaRungs come first when the provider speaks of an image or a file.
var mediaRungs = []rung{only(journal.FilesAsText), only(journal.NoOldMedia), only(journal.NoNewMedia), only(journal.NoMedia)}

// filterRungs are all that is tried against a content policy. None touches the open turn.
var filterRungs = []rung{
	only(journal.NoUnanswered),
	only(journal.NoUnanswered, journal.NoArguments),
	only(journal.NoLastTurn),
	only(journal.NoEarlierTurns),
	only(journal.Alternate, journal.NoEarlierTurns, journal.NoArguments),
}

// leastBudget is the smallest size that a request is asked to fit.
const leastBudget = 5 * leastKept

// nextRepair returns the repair to try after a refusal. It passes over those that
// would send what was refused already, and reports false when none is left.
func (n *node) nextRepair(asked *Generate, refusal *agent.ModelError) (journal.Repair, bool) {
	t := n.trialOf(asked.Model)
	if refusal.TooLong {
		if repair, shrinks := n.shorter(asked, t); shrinks {
			return repair, true
		}
	}
	under := func(repair journal.Repair) []agent.Message {
		return n.messagesUnder(asked.Model, trial{repair: repair})
	}
	unrepaired := under(journal.Repair{})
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
	return journal.Repair{}, false
}

// candidates returns the repairs that suit a refusal, in order, for a request of so many bytes.
func (t trial) candidates(refusal *agent.ModelError, size int) (repairs []journal.Repair) {
	if refusal.Filtered {
		// The provider had no quarrel with the form of the last request, so that stays.
		for _, r := range filterRungs {
			changes := slices.Concat(t.repair.Changes, r.changes)
			slices.Sort(changes)
			repairs = append(repairs, journal.Repair{Changes: slices.Compact(changes), Budget: t.repair.Budget})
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
		repair := journal.Repair{Changes: r.changes, Budget: ceiling}
		if r.divisor > 0 {
			repair.Budget = smallest(ceiling, max(size/r.divisor, leastBudget))
		}
		repairs = append(repairs, repair)
	}
	return repairs
}

// shorter returns the last repair with a smaller budget, and whether that shrinks the request.
func (n *node) shorter(asked *Generate, t trial) (journal.Repair, bool) {
	sent := sizeOf(asked.Request.Messages...)
	budget := sent
	for _, tried := range t.tried {
		budget = smallest(budget, tried.Budget)
	}
	t.repair.Budget = budget * 6 / 10
	if t.repair.Budget < leastBudget {
		return journal.Repair{}, false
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
func isLossless(r journal.Repair) bool {
	return r.Budget == 0 && !slices.ContainsFunc(r.Changes, func(c journal.Change) bool { return c != journal.Alternate })
}
