//go:build unix

package integration

import (
	"slices"
	"time"

	"github.com/legion-go/legion/schedule"
)

// orderDeeds are those of an order that runs to its end, in order. Stamp and insure are apart,
// since one runs beside the others, and only the new release has the other.
var orderDeeds = []string{scans[0], "reserve", "pay", "pack", "render", scans[1]}

// checkOrder holds an order's deeds in the ledger against its fate. It must have done the first few of orderDeeds, each
// once. Unless it was delivered, it must then have undone each of those once, the last first.
func (a *auditor) checkOrder(o *order) {
	a.Orders++
	history := a.ledger.history[o.Label]
	for _, tool := range history {
		if n := a.ledger.timesDone(deed{tool, o.Label}); n > 1 {
			a.fail(&a.DoubledEffects, "%s took effect %d times for %s", tool, n, o.Label)
		}
	}
	a.Effects += len(history)
	isApart := func(tool string) bool { return tool == "stamp" || tool == "insure" }
	got := slices.DeleteFunc(slices.Clone(history), isApart)

	done := orderDeeds
	if o.Fate == withdrawn {
		isMissing := func(tool string) bool { return tool == scans[1] || !slices.Contains(got, tool) }
		done = orderDeeds[:slices.IndexFunc(orderDeeds, isMissing)]
	} else if !slices.Contains(history, "stamp") {
		a.fail(&a.LostEffects, "stamp never took effect for %s", o.Label)
	}
	want := slices.Clone(done)
	for _, tool := range slices.Backward(done) {
		if undo := undoing[tool]; undo != "" && o.Fate != delivered {
			want = append(want, undo)
			a.Compensations++
		}
	}
	if !slices.Equal(got, want) || (!o.byAgent && string(o.end.Outcome) != string(o.Fate)) {
		const format = "%s was to end %s with %q, but ended %s with %q"
		a.fail(&a.BadOrders, format, o.Label, o.Fate, want, o.end.Outcome, got)
	}
}

// checkTicks demands that each tick that the schedule says it fired took effect once, and that none is missing
// between them.
func (a *auditor) checkTicks(pulse schedule.Status) {
	var times []time.Time
	for d, n := range a.ledger.effects {
		if d.tool != "tick" {
			continue
		}
		times = append(times, must(time.Parse(time.RFC3339, d.label)))
		if n > 1 {
			a.fail(&a.BadTicks, "the tick of %s took effect %d times", d.label, n)
		}
	}
	a.Ticks = len(times)
	if len(times) == 0 || int64(len(times)) != pulse.Counts.Fired {
		a.fail(&a.BadTicks, "%d ticks took effect, and the schedule counts %+v", len(times), pulse.Counts)
		return
	}
	slices.SortFunc(times, time.Time.Compare)
	if due := 1 + int(times[len(times)-1].Sub(times[0])/pulseInterval); due != len(times) {
		a.fail(&a.BadTicks, "%d of %d ticks took effect, and the schedule counts %+v", len(times), due, pulse.Counts)
	}
}
