package storetest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

var listChecks = []check{
	{"Filters", listFilters},
	{"Needs", listNeeds},
	{"ByWait", listByWait},
	{"ByDue", listByDue},
	{"SearchIgnoresCase", listSearchIgnoresCase},
	{"SearchIsLiteral", listSearchIsLiteral},
	{"UIDOrder", listUIDOrder},
}

func (f *fixture) list(filter store.Filter) []store.Head {
	f.Helper()
	heads, err := f.store.List(f.ctx, filter)
	f.ok(err)
	return heads
}

// selects checks that filter gives the ids in want: whole, and in pages, in both directions.
func (f *fixture) selects(filter store.Filter, want string) {
	f.Helper()
	ids := strings.Fields(want)
	for _, filter.Newest = range []bool{false, true} {
		for _, filter.Limit = range []int{0, 2} {
			equal(f, fmt.Sprintf("List(%+v)", filter), f.pages(filter), ids)
		}
		slices.Reverse(ids)
	}
}

func (f *fixture) pages(filter store.Filter) (ids []string) {
	f.Helper()
	for {
		page := f.list(filter)
		for _, h := range page {
			if slices.Contains(ids, h.ID) {
				f.Fatalf("List(%+v) repeats %s", filter, h.ID)
			}
			ids = append(ids, h.ID)
			filter.After = h.UID
			filter.AfterSince = h.Needs.Since
			filter.AfterWake = h.WakeAt
		}
		if filter.Limit == 0 || len(page) < filter.Limit {
			return ids
		}
		equal(f, "the size of a full page", len(page), filter.Limit)
	}
}

func listFilters(f *fixture) {
	now, self, dead := f.now(), f.self(), f.join()
	f.rest("idle", store.Idle, never)
	f.rest("failed", store.Failed, never)
	f.rest("timer", store.Waiting, now.Add(time.Hour))
	f.rest("rung", store.Waiting, now.Add(-time.Minute))
	f.rest("left", store.Running, never)
	f.rest("retry", store.Running, now.Add(time.Hour))
	f.rest("overdue", store.Running, now.Add(-time.Hour))
	mark := f.tick()
	f.start("orphan", dead).spawn("orphan.1")
	f.leave(dead)
	r := f.start("owned", self)
	r.commit(with(r.step(), child("owned.1", "owned"), child("owned.1.1", "owned.1")))
	f.start("poked", self)
	f.post(message("poked"))
	p := message("posted")
	p.Name = "billing"
	f.post(p)
	f.tick()

	for _, h := range f.list(store.Filter{}) {
		equal(f, "a listed head", h, f.head(h.ID))
	}
	equal(f, "the totals", f.totals(), store.Totals{Running: 6, Waiting: 2, Failed: 1, Stalled: 6})
	for _, c := range []struct {
		filter store.Filter
		want   string
	}{
		{store.Filter{},
			"idle failed timer rung left retry overdue orphan orphan.1 owned owned.1 owned.1.1 poked posted"},
		{store.Filter{IDs: []string{"posted", "owned.1", "nobody", "idle", "idle"}}, "idle owned.1 posted"},
		{store.Filter{IDs: []string{"posted", "owned.1", "owned"}, Root: "owned"}, "owned.1"},
		{store.Filter{IDs: []string{"posted", "owned.1", "owned"}, Roots: true, Status: store.Running}, "owned"},
		{store.Filter{Roots: true}, "idle failed timer rung left retry overdue orphan owned poked posted"},
		{store.Filter{Root: "owned"}, "owned.1 owned.1.1"},
		{store.Filter{Root: "owned", Status: store.Idle}, ""},
		{store.Filter{Root: "owned.1"}, ""},
		{store.Filter{Names: []string{"billing", "helper", "nobody"}}, "orphan.1 owned.1 owned.1.1 posted"},
		{store.Filter{Status: store.Running}, "left retry overdue orphan orphan.1 owned owned.1 owned.1.1 poked"},
		{store.Filter{Roots: true, Status: store.Running}, "left retry overdue orphan owned poked"},
		{store.Filter{Roots: true, Status: store.Idle}, "idle posted"},
		{store.Filter{Roots: true, Status: store.Waiting}, "timer rung"},
		{store.Filter{Roots: true, Status: store.Failed}, "failed"},
		{store.Filter{IDs: []string{}, Names: []string{}, Status: store.Failed}, "failed"},
		{store.Filter{Search: "wned.1"}, "owned.1 owned.1.1"},
		{store.Filter{Owner: self.id}, "owned poked"},
		{store.Filter{Owner: self.id, Due: true}, "poked"},
		{store.Filter{Owner: dead.id}, "orphan"},
		{store.Filter{Unowned: true}, "idle failed timer rung left retry overdue orphan posted"},
		{store.Filter{HandedOver: true}, "left"},
		{store.Filter{HandedOver: true, Names: []string{"billing"}}, ""},
		{store.Filter{HandedOver: true, IDs: []string{"left", "orphan", "orphan.1"}}, "left"},
		{store.Filter{Stalled: true}, "rung left retry overdue orphan posted"},
		{store.Filter{Stalled: true, Status: store.Waiting}, "rung"},
		{store.Filter{Due: true}, "rung overdue poked posted"},
		{store.Filter{Due: true, Unowned: true, Names: []string{name}}, "rung overdue"},
		{store.Filter{Roots: true, Awake: true}, "idle failed rung left overdue orphan owned poked posted"},
		{store.Filter{Roots: true, Status: store.Running, Unowned: true, Awake: true}, "left overdue orphan"},
		{store.Filter{UpdatedBefore: mark}, "idle failed timer rung left retry overdue"},
		{store.Filter{UpdatedBefore: mark, Roots: true, Status: store.Idle}, "idle"},
	} {
		f.selects(c.filter, c.want)
	}
}

func (f *fixture) totals() store.Totals {
	f.Helper()
	totals, err := f.store.Totals(f.ctx)
	f.ok(err)
	return totals
}

func listNeeds(f *fixture) {
	self := f.self()
	asking := func(w store.Write, requests, inDoubt int64) store.Write {
		w.Needs = &store.Needs{Requests: requests, InDoubt: inDoubt}
		return w
	}
	busy, quiet, resting := f.start("busy", self), f.start("quiet", self), f.start("resting", self)
	busy.commit(asking(busy.step(), 3, 1))
	busy.commit(busy.step())
	equal(f, "Needs, after a write that has none", f.head("busy").Needs, store.Needs{Requests: 3, InDoubt: 1})

	fenced := asking(quiet.step(), 9, 9)
	fenced.Epoch++
	answers := f.commitAll(fenced, asking(resting.release(store.Waiting, never), 2, 2))
	f.is("a fenced write", answers[0].Err, store.ErrFenced)
	f.ok(answers[1].Err)
	f.selects(store.Filter{Asking: true}, "busy resting")
	f.selects(store.Filter{Asking: true, Roots: true, Status: store.Waiting}, "resting")
	f.selects(store.Filter{Asking: true, Owner: self.id}, "busy")
	equal(f, "the total Needs", f.totals().Needs, store.Needs{Requests: 5, InDoubt: 3})

	w := asking(busy.step(), 0, 0)
	w.Needs.Process = `["réfund"]`
	w.Needs.Memory = 1 << 40
	busy.commit(w)
	busy.commit(busy.step("one more"))
	equal(f, "Needs, of a process", f.head("busy").Needs, *w.Needs)
	w = busy.step()
	w.Needs = &store.Needs{Process: `["réfund"]`, Memory: 7}
	busy.commit(w)
	equal(f, "Needs, when only Memory changes", f.head("busy").Needs, *w.Needs)
	f.selects(store.Filter{Asking: true}, "resting")
	f.ok(f.store.Delete(f.ctx, store.Delete{UID: resting.UID}))
	equal(f, "the totals", f.totals(), store.Totals{Running: 2})
}

func listByWait(f *fixture) {
	const year2027 = 1_798_761_600_000
	for i, waitBegan := range []int64{30, 10, 20, 10} {
		r := f.start(fmt.Sprint("r", i), f.self())
		w := r.release(store.Waiting, never)
		w.Needs = &store.Needs{Requests: 1, Since: year2027 + waitBegan}
		r.commit(w)
	}
	f.post(message("quiet"))
	equal(f, "Since", f.head("r0").Needs.Since, year2027+30)
	f.selects(store.Filter{Asking: true, ByWait: true}, "r1 r3 r2 r0")
}

func listByDue(f *fixture) {
	now := f.now()
	for i, minutes := range []time.Duration{-1, -3, 60, -2, -3, -3} {
		f.rest(fmt.Sprint("r", i), store.Waiting, now.Add(minutes*time.Minute))
	}
	f.rest("idle", store.Idle, never)
	f.start("owned", f.self())
	f.post(message("owned"))
	f.tick()
	billing := message("posted")
	billing.Name = "billing"
	f.post(billing)
	f.tick()

	for want, filter := range map[string]store.Filter{
		"r1 r4 r5 r3 r0 owned posted": {},
		"r1 r4 r5 r3 r0 posted":       {Stalled: true},
		"r1 r4 r5 r3 r0":              {Unowned: true, Names: []string{name}},
		"r3 r0":                       {IDs: []string{"r0", "r2", "r3"}},
		"owned":                       {Owner: f.self().id},
	} {
		filter.Due, filter.ByDue = true, true
		for _, filter.Limit = range []int{0, 1, 2} {
			equal(f, fmt.Sprintf("List(%+v)", filter), f.pages(filter), strings.Fields(want))
		}
	}

	last := f.head("r4")
	f.claim(last.UID, f.self())
	rest := f.pages(store.Filter{Due: true, ByDue: true, After: last.UID, AfterWake: last.WakeAt})
	equal(f, "after a root that is no longer due", rest, strings.Fields("r5 r3 r0 owned posted"))
}

func listSearchIgnoresCase(f *fixture) {
	f.postAll(message("Invoice-7"), message("INVOICE-8"), message("order-9"))
	f.selects(store.Filter{Search: "invoice"}, "Invoice-7 INVOICE-8")
	f.selects(store.Filter{Search: "ORDER"}, "order-9")
}

func listSearchIsLiteral(f *fixture) {
	f.postAll(message("a_b"), message("a.b"), message("axb"), message("x:a_b@y"))
	for search, want := range map[string]string{
		"a_b":         "a_b x:a_b@y",
		".":           "a.b",
		"%":           "",
		"*":           "",
		`\`:           "",
		"' OR '1'='1": "",
	} {
		f.selects(store.Filter{Search: search}, want)
	}
}

func listUIDOrder(f *fixture) {
	for id, first := range map[string]byte{"d": 0x01, "a": 0x7f, "c": 0x80, "b": 0xff} {
		p := message(id)
		p.UID[0] = first
		f.post(p)
	}
	f.selects(store.Filter{}, "d a c b")
	unknown := uuid.UUID{0x80}
	equal(f, "after a UID that is not stored", f.pages(store.Filter{After: unknown}), []string{"c", "b"})
	equal(f, "before a UID that is not stored", f.pages(store.Filter{After: unknown, Newest: true}), []string{"a", "d"})
}
