package storetest

import (
	"fmt"
	"strings"

	"github.com/legion-go/legion/store"
)

var readChecks = []check{
	{"Load", loadReadsWhatIsAsked},
	{"OpenDescendants", loadOpenDescendants},
	{"SkipAndRanges", skipAndRanges},
	{"RangeBytes", rangeBytes},
	{"After", loadAfter},
	{"ShortForms", loadShortForms},
	{"ShortFormsOfDescendants", shortFormsOfDescendants},
	{"ShortFormsOfUnappliedWrites", shortFormsOfUnappliedWrites},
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

func rangeBytes(f *fixture) {
	// A store that compresses the large one must still count its whole size.
	texts := []string{"1234", "", "56", strings.Repeat("x", 100_000), "7", "8"}
	all := entries(texts...)
	r := f.start("a", f.self())
	w := r.step(texts...)
	w.Changes[0].Short = [][]byte{3: []byte("x"), 5: nil}
	r.commit(w)
	for bytes, count := range map[int]int{1: 1, 4: 1, 5: 3, 6: 3, 7: 4, 100_006: 4, 100_007: 5, 1 << 30: 6} {
		equal(f, fmt.Sprint("up to ", bytes, " bytes"), f.entries(store.Range{UID: r.UID, Bytes: bytes}), all[:count])
	}
	equal(f, "counted from After", f.entries(store.Range{UID: r.UID, After: 1, Bytes: 3}), all[1:4])
	equal(f, "when Limit comes first", f.entries(store.Range{UID: r.UID, Limit: 2, Bytes: 7}), all[:2])
	equal(f, "when Bytes comes first", f.entries(store.Range{UID: r.UID, Limit: 5, Bytes: 5}), all[:3])
}

// journal loads an agent's entries.
func (f *fixture) journal(l store.Load) store.Loaded {
	f.Helper()
	l.Journals = true
	loaded := f.loadAll(l)[0]
	f.ok(loaded.Err)
	return loaded
}

func loadAfter(f *fixture) {
	all := entries("1", "2", "3", "4")
	r := f.start("a", f.self())
	w := with(r.step("1", "2", "3", "4"), child("a.1", "a", "task"))
	w.Changes[0].Skip = 2
	r.commit(w)
	for after, want := range map[int64][][]byte{1: all[2:], 2: all[2:], 3: all[3:], 4: nil, 1 << 40: nil} {
		whole := f.load("a")
		whole.Entries = want
		equal(f, fmt.Sprint("a load after ", after), f.journal(store.Load{ID: "a", After: after}), whole)
	}
}

// shortened gives the root's entries in w their short forms.
func shortened(w store.Write, forms ...[]byte) store.Write {
	w.Changes[0].Short = forms
	return w
}

func loadShortForms(f *fixture) {
	a, b, plain := f.start("a", f.self()), f.start("b", f.self()), f.start("plain", f.self())
	first := shortened(a.step("one"), []byte("1"))
	a.commit(first)
	clear(first.Changes[0].Short[0])
	a.commit(shortened(a.step("two"), nil))
	answers := f.commitAll(
		plain.step("x", "y"),
		shortened(a.step("three", "four", "five"), []byte("\x00\xff"), nil, []byte{}),
		shortened(b.step("other"), []byte("o")))
	for _, answer := range answers {
		f.ok(answer.Err)
	}

	whole := entries("one", "two", "three", "four", "five")
	for _, c := range []struct {
		load store.Load
		want [][]byte
	}{
		{store.Load{ID: "a"}, whole},
		{store.Load{ID: "a", ShortThrough: 2}, entries("1", "two", "three", "four", "five")},
		{store.Load{ID: "a", ShortThrough: 3}, entries("1", "two", "\x00\xff", "four", "five")},
		{store.Load{ID: "a", ShortThrough: 1 << 40}, entries("1", "two", "\x00\xff", "four", "")},
		{store.Load{ID: "a", After: 2, ShortThrough: 4}, entries("\x00\xff", "four", "five")},
		{store.Load{ID: "a", After: 2, ShortThrough: 1}, whole[2:]},
		{store.Load{ID: "b", ShortThrough: 9}, entries("o")},
		{store.Load{ID: "plain", ShortThrough: 9}, entries("x", "y")},
	} {
		got := f.journal(c.load).Entries
		equal(f, fmt.Sprintf("Load(%+v)", c.load), got, c.want)
		for _, entry := range got {
			clear(entry)
		}
	}
	equal(f, "a range", f.entries(store.Range{UID: a.UID}), whole)

	both := f.loadAll(
		store.Load{ID: "a", Journals: true, After: 4},
		store.Load{ID: "b", Journals: true, ShortThrough: 9})
	equal(f, "the first load of a batch", both[0].Entries, entries("five"))
	equal(f, "the second load of a batch", both[1].Entries, entries("o"))
}

func shortFormsOfDescendants(f *fixture) {
	// The second round finds whatever the deletion left of the first.
	for _, short := range [][]byte{[]byte("short"), nil} {
		r := f.start("a", f.self())
		sub := child("a.1", "a", "task")
		sub.Short = [][]byte{short}
		r.commit(with(shortened(r.release(store.Waiting, never, "task"), short), sub))

		want := entries("task")
		root := f.journal(store.Load{ID: "a", ShortThrough: 9})
		equal(f, "the descendants", root.Descendants, []store.Agent{{Head: f.head("a.1"), Entries: want}})
		if short != nil {
			want = [][]byte{short}
		}
		equal(f, "the root's entries", root.Entries, want)
		equal(f, "a descendant on its own", f.journal(store.Load{ID: "a.1", ShortThrough: 9}).Entries, want)
		f.ok(f.store.Delete(f.ctx, store.Delete{UID: r.UID}))
	}
}

func shortFormsOfUnappliedWrites(f *fixture) {
	r, other := f.start("a", f.self()), f.start("b", f.self())
	fenced := shortened(r.step("one"), []byte("fenced"))
	fenced.Epoch++
	f.is("a fenced write", f.tryCommit(fenced).Err, store.ErrFenced)
	answers := f.commitAll(shortened(r.step("one", "two"), []byte("uneven")), other.step("x"))
	equal(f, "whether too few short forms are refused", answers[0].Err != nil, true)
	f.ok(answers[1].Err)

	w := shortened(r.step("one", "two"), nil, []byte("2"))
	r.commit(w)
	r.commit(w)
	equal(f, "the entries", f.journal(store.Load{ID: "a", ShortThrough: 9}).Entries, entries("one", "2"))
}
