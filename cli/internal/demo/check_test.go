package demo

import (
	"slices"
	"testing"
)

// call returns the two records of a call that finishes.
func call(name, subject, key string, pid int) records {
	began := record{Name: name, Subject: subject, Key: key, PID: pid}
	finished := began
	finished.Finished = true
	return records{began, finished}
}

// resent returns the records of a call that one process begins, and the next begins again and finishes.
func resent(c toolCall, firstKey, secondKey string) records {
	return slices.Concat(call(c.Tool, c.Order, firstKey, 1)[:1], call(c.Tool, c.Order, secondKey, 2))
}

func wantFailing(t *testing.T, name string, s scenario, all records, want ...string) {
	t.Helper()
	var got []string
	for _, check := range s.check(all) {
		if !check.Holds {
			got = append(got, check.Claim)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s: %q do not hold, want %q", name, got, want)
	}
}

func TestTheFirstActsChecksFollowTheRecords(t *testing.T) {
	model := call(modelCall, "a", "m", 1)
	charge := call("charge_card", "1017", "k1", 1)
	shipped := resent(shipping, "k2", "k2")

	wantFailing(t, "as written", orderScenario, slices.Concat(model, charge, shipped))
	wantFailing(t, "charged twice", orderScenario, slices.Concat(model, charge, charge[:1], shipped),
		"the card was charged once")
	wantFailing(t, "a new key", orderScenario, slices.Concat(model, charge, resent(shipping, "k3", "k2")),
		"ship_order 1017 ran again, under the same key")
	wantFailing(t, "asked again", orderScenario, slices.Concat(model, charge, model, shipped),
		"no finished model call was repeated")
}

func TestTheSecondActsChecksFollowTheRecords(t *testing.T) {
	var refunds records
	for _, o := range orders {
		if o.damaged {
			refunds = append(refunds, call("refund", o.ID, o.ID, 2)...)
		}
	}
	approved := records{{Name: approval, Subject: "2040", Finished: true}}
	loop := slices.Concat(call(modelCall, "a", "m", 1), resent(inLoop, "g", "g"), resent(inSubAgent, "r", "r"))

	wantFailing(t, "as written", refundScenario, slices.Concat(loop, approved, refunds))
	wantFailing(t, "one missed", refundScenario, slices.Concat(loop, approved, refunds[2:]),
		"each refund was made once")
	wantFailing(t, "one twice", refundScenario, slices.Concat(loop, approved, refunds, refunds[:2]),
		"each refund was made once", "no finished tool call was repeated")
	wantFailing(t, "approved late", refundScenario, slices.Concat(loop, refunds, approved),
		"a large refund began only after its approval")
}
