package storetest

import "github.com/legion-go/legion/store"

// spend gives each count of c a value that no other count has, here or for another n.
func spend(c *store.Checkpoint, n int64) {
	base := n << 40
	c.InputTokens, c.OutputTokens, c.CachedTokens = base+1, base+2, base+3
	c.CacheWriteTokens, c.ReasoningTokens = base+4, base+5
	c.CostNanoUSD, c.Priced = base+6, true
}

// commitStoresUsage tries each shape of write, since a store may have a statement for each.
func commitStoresUsage(f *fixture) {
	a, b := f.start("a", f.self()), f.start("b", f.self())
	var spent int64
	spending := func(w store.Write) store.Write {
		for i := range w.Changes {
			spent++
			spend(&w.Changes[i].Checkpoint, spent)
		}
		return w
	}
	check := func(what, id string, want store.Change) {
		f.Helper()
		equal(f, what+", loaded", f.load(id).Head.Checkpoint, want.Checkpoint)
		listed := f.list(store.Filter{IDs: []string{id}})
		equal(f, what+", listed", listed[0].Checkpoint, want.Checkpoint)
	}
	commit := func(what string, w store.Write) {
		f.Helper()
		a.commit(w)
		check(what, "a", w.Changes[0])
		for _, descendant := range w.Changes[1:] {
			check(what, "a.1", descendant)
		}
	}

	commit("a lone step", spending(a.step("one")))
	commit("two entries", spending(a.step("two", "three")))
	son := child("a.1", "a")
	commit("a new descendant", spending(with(a.step(), son)))
	son.New = nil
	commit("a changed descendant", spending(with(a.step(), son)))

	free := a.step("free")
	free.Changes[0].CostNanoUSD = 0
	commit("a price of zero", free)
	unpriced := a.step("unpriced")
	unpriced.Changes[0].Priced = false
	commit("no price", unpriced)

	batch := []store.Write{spending(a.release(store.Idle, never)), spending(b.step("one"))}
	for _, answer := range f.commitAll(batch...) {
		f.ok(answer.Err)
	}
	check("the first of a batch", "a", batch[0].Changes[0])
	check("the second of a batch", "b", batch[1].Changes[0])

	want := batch[0].Changes[0].Checkpoint
	equal(f, "the head that a post returns", f.post(message("a")).Head.Checkpoint, want)
	want.Status = store.Running
	equal(f, "the head that a claim returns", f.claim(a.UID, f.self()).Checkpoint, want)
}
