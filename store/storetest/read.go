package storetest

import (
	"fmt"

	"github.com/legion-go/legion/store"
)

var readChecks = []check{
	{"Load", loadReadsWhatIsAsked},
	{"OpenDescendants", loadOpenDescendants},
	{"SkipAndRanges", skipAndRanges},
}

func (f *fixture) entries(r store.Range) [][]byte {
	f.Helper()
	all, err := f.store.Entries(f.ctx, r)
	f.ok(err)
	return all
}

func loadReadsWhatIsAsked(f *fixture) {
	r := f.start("a", f.self())
	r.commit(with(r.step("one"), child("a.1", "a", "task")))
	for range 3 {
		f.post(message("a"))
		f.post(signal(r.Head))
	}
	b := f.post(message("b")).Head
	a, sub := f.list(store.Filter{IDs: []string{"a"}})[0], f.list(store.Filter{IDs: []string{"a.1"}})[0]
	hello, cancel := []byte("hello"), []byte("cancel")
	signals := []store.Item{{N: 1, Body: cancel}, {N: 2, Body: cancel}, {N: 3, Body: cancel}}

	got := f.loadAll(store.Load{ID: "b", Messages: 5}, store.Load{ID: "A"},
		store.Load{ID: "a.1", Journals: true, Messages: 5}, store.Load{ID: "a"})
	equal(f, "b", got[0], store.Loaded{Agent: store.Agent{Head: b}, Messages: []store.Item{{N: 1, Body: hello}}})
	f.is("an unknown id", got[1].Err, store.ErrNotFound)
	equal(f, "a sub-agent", got[2], store.Loaded{Agent: store.Agent{Head: sub, Entries: entries("task")}})
	equal(f, "a without journals or messages", got[3], store.Loaded{Agent: store.Agent{Head: a}, Signals: signals})

	withJournals := f.loadAll(store.Load{ID: "a", Journals: true, Messages: 2})[0]
	equal(f, "a with journals and two messages", withJournals, store.Loaded{
		Agent:       store.Agent{Head: a, Entries: entries("one")},
		Descendants: []store.Agent{got[2].Agent},
		Messages:    []store.Item{{N: 2, Body: hello}, {N: 3, Body: hello}},
		Signals:     signals,
	})
}

func loadOpenDescendants(f *fixture) {
	r := f.start("a", f.self())
	f.start("b", f.self()).spawn("b.1")
	waiting, failed, done := child("waiting", "a", "w"), child("failed", "a", "f"), child("done", "a", "d")
	busy := child("busy", "waiting", "summarised", "kept")
	waiting.Status, waiting.Execution = store.Waiting, nil
	failed.Status = store.Failed
	done.Status, done.Execution = store.Idle, nil
	busy.Skip = 1
	open := func(ids ...string) {
		f.Helper()
		var want []store.Agent
		for _, id := range ids {
			want = append(want, f.load(id).Agent)
		}
		equal(f, "open descendants", f.load("a").Descendants, want)
	}
	r.commit(with(r.step(), done, failed, waiting, busy))
	open("waiting", "failed", "busy")
	equal(f, "a descendant's entries after Skip", f.load("busy").Entries, entries("kept"))
	equal(f, "the descendants of a sub-agent", f.load("waiting").Descendants, nil)

	busy.New, busy.Entries, busy.Status, busy.Execution = nil, nil, store.Idle, nil
	done.New, done.Entries, done.Status, done.Execution = nil, nil, store.Running, []byte("again")
	r.commit(with(r.step(), busy, done))
	open("waiting", "failed", "done")
}

func skipAndRanges(f *fixture) {
	var texts []string
	for n := 1; n <= 300; n++ {
		texts = append(texts, fmt.Sprint(n))
	}
	all := entries(texts...)
	r := f.start("a", f.self())
	r.commit(r.step(texts[:5]...))
	r.commit(r.step(texts[5:]...))
	for _, skip := range []int64{0, 8, 300} {
		w := r.step()
		w.Changes[0].Skip = skip
		r.commit(w)
		equal(f, fmt.Sprint("entries with Skip ", skip), f.load("a").Entries, all[skip:])
	}

	equal(f, "the whole journal, whatever Skip is", f.entries(store.Range{UID: r.UID, Limit: 1000}), all)
	equal(f, "no limit", f.entries(store.Range{UID: r.UID, After: 1}), all[1:])
	equal(f, "a page", f.entries(store.Range{UID: r.UID, After: 3, Limit: 9}), all[3:12])
	equal(f, "the last page", f.entries(store.Range{UID: r.UID, After: 298, Limit: 9}), all[298:])
	equal(f, "at the end", f.entries(store.Range{UID: r.UID, After: 300, Limit: 9}), nil)
	equal(f, "past the end", f.entries(store.Range{UID: r.UID, After: 1 << 40, Limit: 9}), nil)
	equal(f, "an unknown agent", f.entries(store.Range{UID: newID(), Limit: 9}), nil)
}
