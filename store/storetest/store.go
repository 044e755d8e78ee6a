package storetest

import (
	"github.com/legion-go/legion/store"
)

var storeChecks = []check{
	{"OpenAndCloseArePaired", openAndCloseArePaired},
	{"EmptyBatches", emptyBatches},
	{"OpaqueBytes", opaqueBytes},
	{"BytesAreNotShared", bytesAreNotShared},
}

func openAndCloseArePaired(f *fixture) {
	if f.store.String() == "" {
		f.Error("String is empty")
	}
	f.ok(f.store.Open(f.ctx, store.OpenOptions{SkipMigrate: true}))
	f.ok(f.store.Close())
	posted := f.post(message("a"))

	f.ok(f.store.Close())
	f.ok(f.store.Open(f.ctx, store.OpenOptions{}))
	equal(f, "the root after opening again", f.head("a"), posted.Head)
}

func emptyBatches(f *fixture) {
	equal(f, "Post", f.postAll(), nil)
	equal(f, "Claim", f.claimAll(), nil)
	equal(f, "Commit", f.commitAll(), nil)
	equal(f, "Load", f.loadAll(), nil)
}

func opaqueBytes(f *fixture) {
	all := awkward()
	r := f.start("a", f.self())
	for _, b := range all {
		w := r.step(string(b))
		w.Changes[0].Execution, w.Changes[0].LastError = b, string(b)
		w.Deliveries = []store.NewDelivery{{ID: newID(), Channel: "ops", Body: b}}
		r.commit(w)
		h := f.list(store.Filter{})[0]
		equal(f, "the checkpoint", h.Checkpoint, w.Changes[0].Checkpoint)
		equal(f, "whether a turn is open", h.Execution != nil, true)

		d := f.delivery(w.Deliveries[0].ID)
		equal(f, "the delivery's body", d.Body, b)
		f.ok(f.store.UpdateDelivery(f.ctx, store.DeliveryUpdate{
			ID:        d.ID,
			Version:   d.Version,
			Status:    store.DeliveryFailed,
			LastError: string(b),
		}))
		equal(f, "the delivery's error", f.delivery(d.ID).LastError, string(b))
	}
	r.commit(r.release(store.Idle, never))

	var messages, signals []store.Item
	for _, b := range append(all, nil) {
		m, s := message("a"), signal(r.Head)
		m.Body, s.Body = b, b
		messages = append(messages, store.Item{N: f.post(m).N, Body: b})
		signals = append(signals, store.Item{N: f.post(s).N, Body: b})
	}
	loaded := f.load("a")
	equal(f, "whether a turn is open", loaded.Head.Execution != nil, false)
	equal(f, "entries", loaded.Entries, all)
	equal(f, "messages", loaded.Messages, messages)
	equal(f, "signals", loaded.Signals, signals)

	fork := store.Create{UID: newID(), ID: "fork", Name: name, Entries: all}
	fork.Status, fork.Seq, fork.LastError = store.Idle, int64(len(all)), "\x00\xff"
	f.ok(f.store.Create(f.ctx, fork))
	equal(f, "the fork's checkpoint", f.head("fork").Checkpoint, fork.Checkpoint)
	equal(f, "the fork's entries", f.entries(store.Range{UID: fork.UID, Limit: 100}), all)
}

func bytesAreNotShared(f *fixture) {
	r := f.start("a", f.self())
	w, p := r.step("entry"), message("a")
	r.commit(w)
	f.post(p)
	clear(w.Changes[0].Entries[0])
	clear(w.Changes[0].Execution)
	clear(p.Body)
	for range 2 {
		l := f.load("a")
		if len(l.Entries) != 1 || len(l.Messages) != 1 {
			f.Fatalf("loaded %d entries and %d messages, want one of each", len(l.Entries), len(l.Messages))
		}
		got := [][]byte{l.Entries[0], l.Head.Execution, l.Messages[0].Body}
		equal(f, "bytes whose source was overwritten", got, entries("entry", "open", "hello"))
		for _, b := range got {
			clear(b)
		}
	}
}
