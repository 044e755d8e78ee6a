package storetest

import (
	"strings"

	"github.com/legion-go/legion/store"
)

var identityChecks = []check{
	{"Stamped", identityIsStamped},
	{"Refusals", identityRefusals},
	{"Existing", existingCreatesNothing},
	{"Filters", identityFilters},
	{"Assign", assignOnce},
	{"Lineage", lineageFindsForks},
	{"InboxPages", inboxIsReadInPages},
}

var (
	ann = store.Identity{Tenant: "acme", User: "ann"}
	bob = store.Identity{Tenant: "acme", User: "bob"}
)

func of(who store.Identity, p store.Post) store.Post {
	p.Identity = who
	return p
}

func labelled(labels store.Labels, p store.Post) store.Post {
	p.Labels = labels
	return p
}

func identityIsStamped(f *fixture) {
	who := store.Identity{Tenant: `日'"\` + strings.Repeat("x", 250), User: "<ann> & co"}
	labels := store.Labels{"plan": `"gold" \ 日`, "empty": ""}
	opening := claiming(labelled(labels, of(who, message("opened"))), f.self())
	opening.Opening = &store.Opening{Entry: []byte("first"), Execution: []byte("open")}
	fork := store.Create{UID: newID(), ID: "fork", Name: name, Identity: who, Labels: labels}
	fork.Status = store.Idle
	f.ok(f.store.Create(f.ctx, fork))
	posted := f.post(labelled(labels, of(who, message("a")))).Head
	r := &run{f, f.post(opening).Head}
	sub := r.spawn("opened.1")

	for _, head := range []store.Head{posted, f.head("a"), f.head("opened"), f.head("fork")} {
		equal(f, "the identity of "+head.ID, head.Identity, who)
		equal(f, "the labels of "+head.ID, head.Labels, labels)
	}
	equal(f, "a sub-agent's identity", sub.Identity, store.Identity{})
	f.selects(store.Filter{Tenant: &who.Tenant, User: &who.User, Labels: labels}, "opened fork a")
}

func identityRefusals(f *fixture) {
	labels := store.Labels{"a": "1", "b": "2"}
	first := labelled(labels, of(ann, message("a")))
	root := f.post(first).Head
	f.post(message("nobody's"))
	f.unchanged("a", func() {
		for _, other := range []store.Identity{bob, {}, {Tenant: "acme"}, {User: "ann"}} {
			resend := of(other, first)
			resend.Name = "other"
			refused := f.tryPost(resend)
			f.is("a message of another identity", refused.Err, store.ErrOtherIdentity)
			equal(f, "the identity in the refusal", refused.Head.Identity, ann)
		}
		for _, other := range []store.Labels{{"a": "1"}, {"a": "1", "b": "3"}, {"a": "1", "b": "2", "c": ""}} {
			f.is("other labels", f.tryPost(labelled(other, of(ann, message("a")))).Err, store.ErrOtherLabels)
		}
	})
	f.is("a message to a root of nobody", f.tryPost(of(ann, message("nobody's"))).Err, store.ErrOtherIdentity)
	f.is("the same labels", f.tryPost(labelled(labels, of(ann, message("a")))).Err, nil)
	f.is("no labels", f.tryPost(of(ann, message("a"))).Err, nil)
	f.is("a signal", f.tryPost(signal(root)).Err, nil)
}

func existingCreatesNothing(f *fixture) {
	root := f.post(of(ann, message("a"))).Head
	p := message("a")
	p.Existing = true
	f.is("a message for another UID", f.tryPost(p).Err, store.ErrNotFound)
	p.UID = root.UID
	equal(f, "the number of the message", f.post(p).N, 2)
	equal(f, "the identity", f.head("a").Identity, ann)
	f.ok(f.delete(root.UID, never))
	f.is("a message for a root that is gone", f.tryPost(p).Err, store.ErrNotFound)
	f.absent("a")
}

func identityFilters(f *fixture) {
	gold := store.Labels{"plan": "gold"}
	f.post(labelled(gold, of(ann, message("a"))))
	f.post(of(bob, message("b")))
	otherAnn := store.Identity{Tenant: "zeta", User: "ann"}
	f.post(labelled(store.Labels{"plan": "gold", "x": ""}, of(otherAnn, message("c"))))
	f.post(of(store.Identity{User: "ann"}, message("d")))
	f.post(of(store.Identity{Tenant: "acme"}, message("e")))
	f.post(labelled(gold, message("f")))
	r := &run{f, f.post(claiming(labelled(gold, of(ann, message("g"))), f.self())).Head}
	r.spawn("g.1")

	f.selects(store.Filter{Tenant: new("acme")}, "a b e g")
	f.selects(store.Filter{Tenant: new("acm")}, "")
	f.selects(store.Filter{Tenant: new("")}, "d f")
	f.selects(store.Filter{User: new("ann")}, "a c d g")
	f.selects(store.Filter{Tenant: new("acme"), User: new("ann")}, "a g")
	f.selects(store.Filter{Tenant: new(""), User: new("ann")}, "d")
	f.selects(store.Filter{Tenant: new("acme"), User: new("")}, "e")
	f.selects(store.Filter{Tenant: new(""), User: new("")}, "f")
	f.selects(store.Filter{Labels: gold}, "a c f g")
	f.selects(store.Filter{Labels: store.Labels{"x": ""}}, "c")
	f.selects(store.Filter{Labels: store.Labels{"plan": "gold", "x": "1"}}, "")
	f.selects(store.Filter{Labels: gold, Tenant: new("acme")}, "a g")
	f.selects(store.Filter{Labels: gold, User: new("ann"), Status: store.Running}, "g")
	f.selects(store.Filter{Labels: gold, Due: true}, "a c f")
	f.selects(store.Filter{Labels: gold, Stalled: true, User: new("ann")}, "a c")
	f.selects(store.Filter{IDs: []string{"a", "b", "c"}, Tenant: new("acme")}, "a b")
	f.selects(store.Filter{Root: "g", Tenant: new("")}, "")

	f.ok(f.delete(f.head("a").UID, never))
	f.post(message("a"))
	f.selects(store.Filter{Labels: gold}, "c f g")
	f.selects(store.Filter{User: new("ann")}, "c d g")
}

func assignOnce(f *fixture) {
	assign := func(head store.Head, who store.Identity) error {
		return f.store.Assign(f.ctx, store.Assignment{UID: head.UID, Identity: who})
	}
	r := &run{f, f.post(claiming(labelled(store.Labels{"a": "1"}, message("a")), f.self())).Head}
	sub := r.spawn("a.1")
	f.is("an unknown root", assign(store.Head{UID: newID()}, ann), store.ErrNotFound)
	f.is("a sub-agent", assign(sub, ann), store.ErrNotRoot)
	f.is("a root that is owned", assign(r.Head, ann), store.ErrOwned)

	r.commit(r.release(store.Waiting, f.now()))
	want := f.head("a")
	want.Identity = ann
	f.tick()
	f.ok(assign(want, ann))
	equal(f, "the root", f.head("a"), want)
	f.selects(store.Filter{Tenant: new("acme"), Due: true}, "a")
	f.selects(store.Filter{User: new("ann"), Labels: want.Labels}, "a")
	equal(f, "the due tenants", f.dueTenants(nil, 9), []store.DueTenant{{Tenant: "acme"}})
	f.claim(want.UID, f.self())
	f.is("the same again", assign(want, ann), nil)
	f.is("another identity", assign(want, bob), store.ErrOtherIdentity)
}

func lineageFindsForks(f *fixture) {
	const began = 1_800_000_000_000
	for _, c := range []store.Create{
		{ID: "a", Lineage: began}, {ID: "b"}, {ID: "c", Lineage: began + 1}, {ID: "d", Lineage: began, Identity: ann},
	} {
		c.UID = newID()
		c.Name = name
		c.Status = store.Idle
		f.ok(f.store.Create(f.ctx, c))
	}
	f.post(message("a"))
	f.selects(store.Filter{Lineage: began}, "a d")
	f.selects(store.Filter{Lineage: began, User: new("ann")}, "d")
	f.ok(f.delete(f.head("a").UID, never))
	f.post(message("a"))
	f.selects(store.Filter{Lineage: began}, "d")
}

func inboxIsReadInPages(f *fixture) {
	for range 4 {
		f.post(message("a"))
	}
	numbers := func(l store.Load) (all []int64) {
		answers, err := f.store.Load(f.ctx, []store.Load{l})
		f.ok(err)
		for _, item := range answers[0].Messages {
			all = append(all, item.N)
		}
		return all
	}
	equal(f, "the messages after the first", numbers(store.Load{ID: "a", After: 1, Messages: 2}), []int64{2, 3})
	equal(f, "the messages after the last", numbers(store.Load{ID: "a", After: 4, Messages: 2}), nil)
	withJournals := store.Load{ID: "a", Journals: true, After: 1, Messages: 2}
	equal(f, "the messages that come with a journal", numbers(withJournals), []int64{1, 2})
}
