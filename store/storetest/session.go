package storetest

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

var sessionChecks = []check{
	{"Renew", sessionRenew},
	{"Reap", sessionReap},
	{"Deaths", sessionDeaths},
	{"Close", sessionClose},
	{"Definitions", sessionDefinitions},
	{"Publish", sessionPublish},
	{"PostsAreAnnounced", postsAreAnnounced},
	{"Overflow", noticesOverflow},
}

func find(processes []store.Process, id uuid.UUID) (store.Process, bool) {
	i := slices.IndexFunc(processes, func(p store.Process) bool { return p.ID == id })
	if i < 0 {
		return store.Process{}, false
	}
	return processes[i], true
}

func (f *fixture) reap(p *process) []store.Process {
	f.Helper()
	dead, err := p.Reap(f.ctx)
	f.ok(err)
	return dead
}

func sessionRenew(f *fixture) {
	before := f.now()
	want := store.Process{ID: newID(), Host: "höst-7", PID: 4_000_000, Lease: 90 * time.Minute}
	p := f.joinAs(want)
	got, _ := find(f.renew(f.self()).Processes, p.id)
	after := f.tick()
	f.between("StartedAt", got.StartedAt, before, after)
	f.between("the start of the lease", got.ExpiresAt.Add(-want.Lease), before, after)
	want.StartedAt, want.ExpiresAt = got.StartedAt, got.ExpiresAt
	equal(f, "the process as a peer sees it", got, want)

	r := f.renew(p)
	equal(f, "Reaped", r.Reaped, false)
	equal(f, "the number of processes", len(r.Processes), 2)
	got, _ = find(r.Processes, p.id)
	f.between("the start of the renewed lease", got.ExpiresAt.Add(-want.Lease), after.Add(time.Millisecond), f.now())
	want.ExpiresAt = got.ExpiresAt
	equal(f, "the process as it sees itself", got, want)
	equal(f, "dead processes", f.reap(p), nil)
}

func sessionReap(f *fixture) {
	frozen := f.joinAs(store.Process{ID: newID(), Host: "frozen", PID: 2, Lease: 20 * time.Millisecond})
	r := f.start("a", frozen)
	want, _ := find(f.renew(frozen).Processes, frozen.id)
	f.await("the lease to end", func() bool { return f.now().After(want.ExpiresAt) })
	equal(f, "what a process past its lease reaps", f.reap(frozen), nil)
	equal(f, "Live, until a peer reaps", f.head("a").Live, true)
	f.is("a claim before reaping", f.tryClaim(r.UID, f.self(), store.Always).Err, store.ErrOwned)

	var dead []store.Process
	f.await("a dead process", func() bool {
		dead = f.reap(f.self())
		return len(dead) > 0
	})
	equal(f, "dead processes", dead, []store.Process{want})
	equal(f, "dead processes, the second time", f.reap(f.self()), nil)
	equal(f, "the number of processes", len(f.renew(f.self()).Processes), 1)
	equal(f, "Live, after reaping", f.head("a").Live, false)

	renewal := f.renew(frozen)
	equal(f, "Reaped", renewal.Reaped, true)
	equal(f, "the number of processes once it is back", len(renewal.Processes), 2)
	equal(f, "Reaped, the second time", f.renew(frozen).Reaped, false)
	equal(f, "Live, once it is back", f.head("a").Live, true)

	f.await("a dead process", func() bool { return len(f.reap(f.self())) > 0 })
	equal(f, "Attempts", f.claim(r.UID, f.self()).Attempts, 1)
	f.renew(frozen)
	f.is("a write after waking", f.tryCommit(r.step("late")).Err, store.ErrFenced)
}

func (f *fixture) deaths() []store.Death {
	f.Helper()
	deaths, err := f.store.Deaths(f.ctx)
	f.ok(err)
	return deaths
}

func sessionDeaths(f *fixture) {
	reapOne := func() (dead []store.Process) {
		f.await("a dead process", func() bool {
			dead = f.reap(f.self())
			return len(dead) > 0
		})
		return dead
	}
	joinBriefly := func() *process {
		return f.joinAs(store.Process{ID: newID(), Host: "höst", PID: 2, Lease: time.Millisecond})
	}
	deathsOf := func(p *process) []store.Death {
		return slices.DeleteFunc(f.deaths(), func(d store.Death) bool { return d.ID != p.id })
	}
	leaver := f.join()
	f.leave(leaver)
	equal(f, "the deaths of a process that has left", len(deathsOf(leaver)), 0)

	frozen := joinBriefly()
	reapOne()
	f.renew(frozen)
	before := f.now()
	dead := reapOne()
	deaths := deathsOf(frozen)
	if len(deaths) != 1 {
		f.Fatalf("a process that was reaped twice has %d deaths, want 1", len(deaths))
	}
	equal(f, "the process that died", deaths[0].Process, dead[0])
	f.between("ReapedAt", deaths[0].ReapedAt, before, f.tick())

	for range store.DeathsKept {
		p := joinBriefly()
		dead = reapOne()
		f.leave(p)
	}
	deaths = f.deaths()
	equal(f, "the number of deaths", len(deaths), store.DeathsKept)
	equal(f, "the latest death", deaths[0].Process, dead[0])
}

func sessionClose(f *fixture) {
	p := f.join()
	f.leave(p)
	_, registered := find(f.renew(f.self()).Processes, p.id)
	equal(f, "whether a closed session is registered", registered, false)
	equal(f, "dead processes", f.reap(f.self()), nil)

	// A Close that fails may leave the process for a peer to reap.
	p = f.joinAs(store.Process{ID: newID(), Host: "host", PID: 2, Lease: 20 * time.Millisecond})
	cancelled, cancel := context.WithCancel(f.ctx)
	cancel()
	_ = p.Close(cancelled)
	p.Session = nil
	f.await("the process to go", func() bool {
		f.reap(f.self())
		_, registered := find(f.renew(f.self()).Processes, p.id)
		return !registered
	})
}
