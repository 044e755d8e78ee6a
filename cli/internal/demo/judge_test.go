package demo

import (
	"slices"
	"testing"
)

func call(name, subject, key string, pid int) records {
	return records{{Name: name, Subject: subject, Key: key, PID: pid}, {Name: name, Subject: subject, Key: key, PID: pid, Finished: true}}
}

func cutShort(in place, key string) records { return call(in.Tool, in.Order, key, 1)[:1] }

func failing(p play, all records) (claims []string) {
	for _, check := range p.judge(all) {
		if !check.Holds {
			claims = append(claims, check.Claim)
		}
	}
	return claims
}

func TestVerdictsFollowTheRecords(t *testing.T) {
	model, charge := call(modelCall, "a", "m", 1), call("charge_card", "1017", "k1", 1)
	shipped := slices.Concat(cutShort(shipping, "k2"), call(shipping.Tool, shipping.Order, "k2", 2))

	var refunds records
	for _, o := range orders {
		if o.damaged {
			refunds = append(refunds, call("refund", o.ID, o.ID, 2)...)
		}
	}
	approved := records{{Name: approval, Subject: "2040", Finished: true}}
	loop := slices.Concat(model, cutShort(inLoop, "g"), call(inLoop.Tool, inLoop.Order, "g", 2), cutShort(inSubAgent, "r"), call(inSubAgent.Tool, inSubAgent.Order, "r", 2))

	for name, c := range map[string]struct {
		play    play
		records records
		want    []string
	}{
		"act one":       {orderPlay, slices.Concat(model, charge, shipped), nil},
		"charged twice": {orderPlay, slices.Concat(model, charge, charge[:1], shipped), []string{"the card was charged once"}},
		"a new key":     {orderPlay, slices.Concat(model, charge, cutShort(shipping, "k3"), shipped[1:]), []string{"ship_order 1017 ran again, under the same key"}},
		"asked again":   {orderPlay, slices.Concat(model, charge, model, shipped), []string{"no finished model call was repeated"}},
		"act two":       {refundPlay, slices.Concat(loop, approved, refunds), nil},
		"one missed":    {refundPlay, slices.Concat(loop, approved, refunds[2:]), []string{"each refund was made once"}},
		"one twice":     {refundPlay, slices.Concat(loop, approved, refunds, refunds[:2]), []string{"each refund was made once", "no finished tool call was repeated"}},
		"approved late": {refundPlay, slices.Concat(loop, refunds, approved), []string{"a large refund began only after its approval"}},
	} {
		if got := failing(c.play, c.records); !slices.Equal(got, c.want) {
			t.Errorf("%s: %q do not hold, want %q", name, got, c.want)
		}
	}
}
