package storetest

import (
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

var outboxChecks = []check{
	{"Markers", outboxMarkers},
	{"Update", outboxUpdate},
	{"Order", outboxOrder},
	{"LongestDueFirst", outboxLongestDueFirst},
	{"Retries", outboxRetries},
	{"ClaimScope", outboxClaimScope},
	{"Filters", outboxFilters},
}

// delivering adds a delivery for each channel.
func delivering(w store.Write, channels ...string) store.Write {
	for _, channel := range channels {
		w.Deliveries = append(w.Deliveries, store.NewDelivery{ID: uuid.New(), Channel: channel, Body: []byte("reply")})
	}
	return w
}

func (r *run) deliver(channels ...string) (ids []uuid.UUID) {
	r.f.Helper()
	w := delivering(r.step(), channels...)
	r.commit(w)
	for _, d := range w.Deliveries {
		ids = append(ids, d.ID)
	}
	return ids
}

func (f *fixture) deliveries(filter store.DeliveryFilter) []store.Delivery {
	f.Helper()
	page, err := f.store.Deliveries(f.ctx, filter)
	f.ok(err)
	return page
}

func (f *fixture) delivery(id uuid.UUID) store.Delivery {
	f.Helper()
	page := f.deliveries(store.DeliveryFilter{ID: id})
	if len(page) != 1 {
		f.Fatalf("found %d deliveries with id %s", len(page), id)
	}
	return page[0]
}

// setStatus updates a delivery, as its sender would.
func (f *fixture) setStatus(id uuid.UUID, status store.DeliveryStatus, delay time.Duration) {
	f.Helper()
	d := f.delivery(id)
	update := store.DeliveryUpdate{ID: id, Version: d.Version, Status: status, Delay: delay, Attempts: d.Attempts}
	f.ok(f.store.UpdateDelivery(f.ctx, update))
}

func deliveryIDs(deliveries []store.Delivery) (ids []uuid.UUID) {
	for _, d := range deliveries {
		ids = append(ids, d.ID)
	}
	return ids
}

func deliveryClaim(by *process, working ...uuid.UUID) store.DeliveryClaim {
	return store.DeliveryClaim{Process: by.id, Channels: []string{"ops", "mail"}, Working: working, Limit: 100}
}

// takes checks that c takes just these deliveries, in this order.
func (f *fixture) takes(what string, c store.DeliveryClaim, want ...uuid.UUID) {
	f.Helper()
	f.tick()
	taken, err := f.store.ClaimDeliveries(f.ctx, c)
	f.ok(err)
	equal(f, "deliveries taken "+what, deliveryIDs(taken), want)
	for _, d := range taken {
		equal(f, "a delivery taken "+what, d, f.delivery(d.ID))
	}
}

func outboxMarkers(f *fixture) {
	sender, before := f.join(), f.now()
	id := f.start("a", f.self()).deliver("ops")[0]
	d := f.delivery(id)
	f.between("CreatedAt", d.CreatedAt, before, f.now())
	f.between("UpdatedAt", d.UpdatedAt, before, f.now())
	equal(f, "a new delivery", d, store.Delivery{
		NewDelivery: store.NewDelivery{ID: id, Channel: "ops", Body: []byte("reply")},
		AgentID:     "a",
		Status:      store.DeliveryPending,
		N:           d.N,
		Version:     d.Version,
		DueAt:       d.CreatedAt,
		CreatedAt:   d.CreatedAt,
		UpdatedAt:   d.UpdatedAt,
	})
	take := func(what string, by *process, status store.DeliveryStatus) {
		f.Helper()
		before := f.tick()
		f.takes(what, deliveryClaim(by), id)
		got := f.delivery(id)
		equal(f, "whether Version rose "+what, got.Version > d.Version, true)
		f.between("UpdatedAt", got.UpdatedAt, before, f.now())
		if status == store.DeliveryStarted {
			f.between("StartedAt", got.StartedAt, before, f.now())
			d.Attempts, d.StartedAt = d.Attempts+1, got.StartedAt
		}
		d.Status, d.Owner, d.Version, d.UpdatedAt = status, by.id, got.Version, got.UpdatedAt
		equal(f, "the delivery "+what, got, d)
	}
	take("at first", sender, store.DeliveryStarted)
	f.takes("from a live sender", deliveryClaim(f.self()))
	f.takes("while working on it", deliveryClaim(sender, id))
	f.leave(sender)
	take("from a dead sender", f.self(), store.DeliveryUnknown)
	take("when it is unknown", f.self(), store.DeliveryUnknown)

	f.setStatus(id, store.DeliveryPending, 0)
	d = f.delivery(id)
	take("for a second attempt", f.self(), store.DeliveryStarted)
	take("after a lost answer", f.self(), store.DeliveryUnknown)
}

func outboxUpdate(f *fixture) {
	id := f.start("a", f.self()).deliver("ops")[0]
	u := store.DeliveryUpdate{
		ID:        id,
		Version:   f.delivery(id).Version,
		Status:    store.DeliveryUnknown,
		Delay:     time.Hour,
		Attempts:  7,
		LastError: "503",
	}
	f.takes("at first", deliveryClaim(f.self()), id)
	want, before := f.delivery(id), f.tick()
	f.is("an update from before the claim", f.store.UpdateDelivery(f.ctx, u), store.ErrFenced)
	unknown := store.DeliveryUpdate{ID: newID(), Status: store.DeliverySent}
	f.is("an update of no delivery", f.store.UpdateDelivery(f.ctx, unknown), store.ErrNotFound)
	equal(f, "the delivery after refusals", f.delivery(id), want)

	u.Version = want.Version
	f.ok(f.store.UpdateDelivery(f.ctx, u))
	f.is("the same update again", f.store.UpdateDelivery(f.ctx, u), store.ErrFenced)
	got := f.delivery(id)
	f.between("UpdatedAt", got.UpdatedAt, before.Add(time.Millisecond), f.now())
	f.between("DueAt", got.DueAt.Add(-time.Hour), before, f.now())
	want.Status, want.Owner, want.Attempts, want.LastError = u.Status, uuid.Nil, 7, "503"
	want.Version, want.DueAt, want.UpdatedAt = got.Version, got.DueAt, got.UpdatedAt
	equal(f, "the delivery", got, want)
	f.takes("before it is due", deliveryClaim(f.self()))
}

func outboxOrder(f *fixture) {
	other := f.join()
	ids := f.start("z", f.self()).deliver("ops", "ops", "mail", "ops")
	first, second, mail, third := ids[0], ids[1], ids[2], ids[3]
	neighbour := f.start("a", f.self()).deliver("ops")[0]
	f.takes("at first", deliveryClaim(f.self()), first, mail, neighbour)
	f.takes("behind those being sent", deliveryClaim(other))

	f.setStatus(first, store.DeliveryPending, time.Hour)
	f.takes("behind one that is not due", deliveryClaim(other))
	f.setStatus(first, store.DeliveryUnknown, time.Hour)
	f.takes("behind one that is unknown", deliveryClaim(other))
	f.setStatus(first, store.DeliveryFailed, 0)
	f.takes("behind one that failed", deliveryClaim(other), second)

	f.setStatus(first, store.DeliveryPending, 0)
	f.takes("while a later one is being sent", deliveryClaim(f.self(), mail, neighbour))
	f.takes("while sending a later one", deliveryClaim(other, second))
	f.setStatus(second, store.DeliverySent, 0)
	f.takes("after a retry", deliveryClaim(other), first)
	f.setStatus(first, store.DeliveryDiscarded, 0)
	f.takes("behind those that were sent or discarded", deliveryClaim(other), third)
}

func outboxLongestDueFirst(f *fixture) {
	a := f.start("a", f.self()).deliver("ops")[0]
	b := f.start("b", f.self()).deliver("mail")[0]
	c := f.start("c", f.self()).deliver("ops")[0]
	f.tick()
	f.setStatus(a, store.DeliveryPending, 0)
	claim := deliveryClaim(f.self(), a, b, c)
	claim.Channels = []string{"ops", "mail", "ops"}
	claim.Limit = 2
	f.takes("of several channels", claim, b, c)
	claim.AgentIDs = []string{"a", "b", "a"}
	f.takes("of an agent that is named twice", claim, a)
}

// outboxRetries opens several failed deliveries again, ahead of one that is being sent.
func outboxRetries(f *fixture) {
	sender, r := f.join(), f.start("a", f.self())
	ids := r.deliver("ops", "ops", "ops", "ops", "ops")
	for _, id := range ids[:3] {
		f.setStatus(id, store.DeliveryFailed, 0)
	}
	f.takes("behind those that failed", deliveryClaim(sender), ids[3])
	for _, i := range []int{1, 0, 2} {
		f.setStatus(ids[i], store.DeliveryPending, 0)
		f.takes("while a later one is being sent", deliveryClaim(f.self()))
	}
	f.leave(sender)
	f.setStatus(ids[1], store.DeliveryDiscarded, 0)
	for _, i := range []int{0, 2, 3, 4} {
		f.takes("in order", deliveryClaim(f.self()), ids[i])
		f.setStatus(ids[i], store.DeliverySent, 0)
	}
	f.takes("in a queue that was empty", deliveryClaim(f.self()), r.deliver("ops")[0])

	r.commit(r.release(store.Idle, never))
	f.ok(f.store.Delete(f.ctx, store.Delete{UID: r.UID}))
	f.takes("of a deleted agent", deliveryClaim(f.self()))
}

func outboxClaimScope(f *fixture) {
	ids := map[string]uuid.UUID{}
	for _, id := range []string{"d", "c", "b", "a"} {
		ids[id] = f.start(id, f.self()).deliver("ops", "unknown")[0]
	}
	c := deliveryClaim(f.self(), ids["a"], ids["b"], ids["c"], ids["d"])
	c.AgentIDs = []string{}
	f.takes("for no agent", c)
	c.AgentIDs = []string{"b", "nobody"}
	f.takes("for one agent", c, ids["b"])
	c.AgentIDs, c.Limit = nil, 2
	f.takes("with a limit", c, ids["d"], ids["c"])
	f.takes("for no channel", store.DeliveryClaim{Process: c.Process, Limit: 9})
	c.Limit = 1
	f.takes("past those being sent", c, ids["a"])
}

func outboxFilters(f *fixture) {
	a, b := f.start("a", f.self()), f.start("b", f.self())
	a1, b1, a2, a3 := a.deliver("ops")[0], b.deliver("ops")[0], a.deliver("mail")[0], a.deliver("ops")[0]
	f.setStatus(a1, store.DeliveryFailed, 0)
	f.setStatus(b1, store.DeliveryFailed, 0)
	equal(f, "the failed deliveries", f.totals().FailedDeliveries, 2)
	f.setStatus(a2, store.DeliverySent, 0)
	erred := store.DeliveryUpdate{ID: a3, Version: f.delivery(a3).Version, Status: store.DeliveryPending}
	erred.LastError = "\x00 no connection"
	f.ok(f.store.UpdateDelivery(f.ctx, erred))
	for _, c := range []struct {
		filter store.DeliveryFilter
		want   []uuid.UUID
	}{
		{store.DeliveryFilter{}, []uuid.UUID{a3, a2, b1, a1}},
		{store.DeliveryFilter{ID: newID()}, nil},
		{store.DeliveryFilter{ID: b1, AgentID: "a"}, nil},
		{store.DeliveryFilter{AgentID: "a"}, []uuid.UUID{a3, a2, a1}},
		{store.DeliveryFilter{Status: store.DeliveryFailed}, []uuid.UUID{b1, a1}},
		{store.DeliveryFilter{Status: store.DeliverySent}, []uuid.UUID{a2}},
		{store.DeliveryFilter{Status: store.DeliveryFailed, AgentID: "a"}, []uuid.UUID{a1}},
		{store.DeliveryFilter{Open: true}, []uuid.UUID{a3}},
		{store.DeliveryFilter{Open: true, AgentID: "b"}, nil},
		{store.DeliveryFilter{Open: true, ExceptChannels: []string{"mail", "ops"}}, nil},
		{store.DeliveryFilter{Open: true, ExceptChannels: []string{"mail"}}, []uuid.UUID{a3}},
		{store.DeliveryFilter{ExceptChannels: []string{"ops", "nowhere"}}, []uuid.UUID{a2}},
		{store.DeliveryFilter{Open: true, Erred: true}, []uuid.UUID{a3}},
		{store.DeliveryFilter{Erred: true, Status: store.DeliverySent}, nil},
		{store.DeliveryFilter{Limit: 2}, []uuid.UUID{a3, a2}},
		{store.DeliveryFilter{Before: f.delivery(a2).N}, []uuid.UUID{b1, a1}},
		{store.DeliveryFilter{Before: f.delivery(a3).N, AgentID: "a", Limit: 1}, []uuid.UUID{a2}},
	} {
		equal(f, fmt.Sprintf("Deliveries(%+v)", c.filter), deliveryIDs(f.deliveries(c.filter)), c.want)
	}
}
