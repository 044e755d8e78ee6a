package storetest

import (
	"fmt"
	"time"

	"github.com/legion-go/legion/store"
)

var tenantChecks = []check{
	{"DueTenants", dueTenantsInOrder},
	{"Line", lineOfATenant},
	{"ClaimBound", claimsStopAtTheBound},
	{"PostBound", postsWaitInLine},
	{"Race", raceForPlaces},
}

func forTenant(name, id string) store.Post { return of(store.Identity{Tenant: name}, message(id)) }

func (f *fixture) dueTenants(after *string, limit int) []store.DueTenant {
	f.Helper()
	due, err := f.store.DueTenants(f.ctx, store.TenantRange{After: after, Limit: limit})
	f.ok(err)
	return due
}

func dueTenantsInOrder(f *fixture) {
	equal(f, "the due tenants of an empty store", f.dueTenants(nil, 9), nil)
	for i, name := range []string{"b", "a b", "", "a", "b", "B", "日"} {
		f.post(forTenant(name, fmt.Sprint(i)))
	}
	later := &run{f, f.post(claiming(forTenant("later", "later"), f.self())).Head}
	later.commit(later.release(store.Waiting, f.now().Add(time.Hour)))
	gone := f.join()
	f.post(claiming(forTenant("b", "live"), f.self()))
	f.post(claiming(forTenant("b", "dead"), gone))
	f.post(claiming(forTenant("", "nobody's"), f.self()))
	f.leave(gone)

	want := []store.DueTenant{
		{}, {Tenant: "B"}, {Tenant: "a"}, {Tenant: "a b"}, {Tenant: "b", Running: 1}, {Tenant: "日"},
	}
	equal(f, "all", f.dueTenants(nil, 9), want)
	equal(f, "the first two", f.dueTenants(nil, 2), want[:2])
	for i, last := range want {
		equal(f, "those after "+last.Tenant, f.dueTenants(&last.Tenant, 9), want[i+1:])
	}
}

func lineOfATenant(f *fixture) {
	now := f.now()
	for _, id := range []string{"3", "1", "other", "2", "later"} {
		name, wakeAt := "acme", now.Add(-time.Hour).Add(time.Duration(id[0])*time.Second)
		switch id {
		case "other":
			name = ""
		case "later":
			wakeAt = now.Add(time.Hour)
		}
		r := &run{f, f.post(claiming(forTenant(name, id), f.self())).Head}
		r.commit(r.release(store.Waiting, wakeAt))
	}
	equal(f, "the line", f.pages(store.Filter{Due: true, ByDue: true, Tenant: new("acme"), Limit: 1}),
		[]string{"1", "2", "3"})
	equal(f, "the line of no tenant", f.pages(store.Filter{Due: true, ByDue: true, Tenant: new(""), Limit: 1}),
		[]string{"other"})
}

func within(bound int64, root store.Head, by *process) store.Claim {
	return store.Claim{UID: root.UID, Process: by.id, TenantRunning: bound}
}

func claimsStopAtTheBound(f *fixture) {
	other := f.join()
	var claims []store.Claim
	for _, id := range []string{"a", "b", "c"} {
		claims = append(claims, within(2, f.post(forTenant("acme", id)).Head, other))
	}
	claims = append(claims, within(1, f.post(forTenant("zeta", "d")).Head, other))
	claims = append(claims, within(1, f.post(message("e")).Head, other), within(1, f.post(message("f")).Head, other))
	waiting := f.head("c")
	for i, claimed := range f.claimAll(claims...) {
		if i == 2 {
			f.is("the claim past the bound", claimed.Err, store.ErrTenantFull)
		} else {
			f.is("the claim of "+claimed.Head.ID, claimed.Err, nil)
			equal(f, "its owner", claimed.Head.Owner, other.id)
		}
	}
	equal(f, "a root that was due and is refused", f.head("c"), waiting)
	f.is("a claim that is sent again", f.claimAll(claims[0])[0].Err, nil)
	f.is("a root that is owned", f.claimAll(within(2, f.head("a"), f.self()))[0].Err, store.ErrOwned)
	unmet := within(2, waiting, f.self())
	unmet.When = store.IfRunning
	f.is("a condition that is not met", f.claimAll(unmet)[0].Err, store.ErrCondition)

	f.leave(other)
	f.is("a claim once the owner is dead", f.claimAll(within(1, waiting, f.self()))[0].Err, nil)
	interrupted := f.head("a")
	f.tick()
	f.is("a takeover past the bound", f.claimAll(within(1, interrupted, f.self()))[0].Err, store.ErrTenantFull)
	interrupted.WakeAt = interrupted.UpdatedAt
	equal(f, "the root that was interrupted", f.head("a"), interrupted)
	f.is("a claim with no bound", f.claimAll(within(0, interrupted, f.self()))[0].Err, nil)
}

func postsWaitInLine(f *fixture) {
	post := func(id string) store.Posted {
		p := claiming(forTenant("acme", id), f.self())
		p.TenantRunning = 1
		p.Opening = &store.Opening{Entry: []byte("first"), Execution: []byte("open")}
		return f.post(p)
	}
	first := post("a")
	equal(f, "the first post claims", first.Claimed, true)
	second := post("b")
	equal(f, "a post past the bound claims", second.Claimed, false)
	equal(f, "its messages", len(f.journal(store.Load{ID: "b", Messages: 9}).Messages), 1)

	r := &run{f, first.Head}
	r.commit(r.release(store.Idle, never))
	equal(f, "a post ahead of one that waits claims", post("c").Claimed, false)
	f.selects(store.Filter{Due: true}, "b c")
}

func raceForPlaces(f *fixture) {
	const bound = 3
	var claims []store.Claim
	var posts []store.Post
	for i := range 8 {
		by := f.join()
		claims = append(claims, within(bound, f.post(forTenant("acme", fmt.Sprint("claimed", i))).Head, by))
		posts = append(posts, claiming(forTenant("zeta", fmt.Sprint("posted", i)), by))
		posts[i].TenantRunning = bound
	}
	won := 0
	for _, claimed := range together(len(claims), func(i int) store.Claimed { return f.claimAll(claims[i])[0] }) {
		if claimed.Err == nil {
			won++
		} else {
			f.is("a claim that lost", claimed.Err, store.ErrTenantFull)
		}
	}
	equal(f, "the claims that won", won, bound)

	for _, posted := range together(len(posts), func(i int) store.Posted { return f.tryPost(posts[i]) }) {
		f.ok(posted.Err)
	}
	if claimed := f.list(store.Filter{Tenant: new("zeta"), Status: store.Running}); len(claimed) > bound {
		f.Errorf("%d posts claimed their roots, under a bound of %d", len(claimed), bound)
	}
}
