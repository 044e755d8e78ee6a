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
			ids, filter.After = append(ids, h.ID), h.UID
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
	for status, want := range map[store.Status]int64{store.Running: 6, store.Waiting: 2, store.Failed: 1} {
		n, err := f.store.Count(f.ctx, status)
		f.ok(err)
		equal(f, "the count of "+string(status), n, want)
	}
	for _, c := range []struct {
		filter store.Filter
		want   string
	}{
		{store.Filter{}, "idle failed timer rung left retry overdue orphan orphan.1 owned owned.1 owned.1.1 poked posted"},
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

func listSearchIsLiteral(f *fixture) {
	f.postAll(message("a_b"), message("a.b"), message("axb"), message("x:a_b@y"))
	for search, want := range map[string]string{"a_b": "a_b x:a_b@y", ".": "a.b", "%": "", "*": "", `\`: "", "' OR '1'='1": ""} {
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
