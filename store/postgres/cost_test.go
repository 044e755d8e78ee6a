package postgres_test

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/test/support/pgtest"
)

// statistic sums an expression over a statistics view. The pool must have one connection.
func (f fixture) statistic(expression, view string) int64 {
	f.flushStatistics()
	return f.number(`SELECT coalesce(sum(` + expression + `), 0)::bigint FROM ` + view)
}

func (f fixture) flushStatistics() {
	if f.number(`SELECT current_setting('server_version_num')::int`) >= 150000 {
		f.exec(`SELECT pg_stat_force_next_flush()`)
		return
	}
	// PostgreSQL 14 reports twice a second at most. A report that has this insert has all that came before it.
	const reported = `SELECT pg_stat_get_tuples_inserted('marks'::regclass)`
	f.exec(`CREATE TEMPORARY TABLE IF NOT EXISTS marks ()`)
	before := f.number(reported)
	f.exec(`INSERT INTO marks DEFAULT VALUES`)
	eventually(f.t, "the statistics are reported", func() bool { return f.number(reported) > before })
}

func (f fixture) rowsRead() int64 {
	return f.statistic(`n`, `(
		SELECT seq_tup_read FROM pg_stat_user_tables UNION ALL SELECT idx_tup_read FROM pg_stat_user_indexes) r (n)`)
}

const growth = `
	INSERT INTO legion_agents (uid, id, name, root, status, caller)
	SELECT lpad(to_hex(i), 32, '0')::uuid, 'idle' || i, 'a', 'idle' || i, 'idle', 'someone'
	FROM generate_series(1, 100000) i;
	INSERT INTO legion_journal SELECT uid, 1, '' FROM legion_agents WHERE id LIKE 'idle%';
	INSERT INTO legion_keys SELECT uid, uid, uid, 1 FROM legion_agents WHERE id LIKE 'idle%' LIMIT 5000;
	INSERT INTO legion_inbox SELECT uid, 1, false, '' FROM legion_agents WHERE id LIKE 'idle%' LIMIT 5000;
	INSERT INTO legion_results SELECT id, id, '' FROM legion_agents WHERE id LIKE 'idle%' LIMIT 5000;
	INSERT INTO legion_deliveries (id, agent_id, channel, status, body)
	SELECT uid, id, 'c', 'sent', '' FROM legion_agents WHERE id LIKE 'idle%' LIMIT 5000;
	INSERT INTO legion_usage (caller, turns, input_tokens) SELECT id, 1, 0 FROM legion_agents LIMIT 5000;
	INSERT INTO legion_usage (caller, tenant, input_tokens) SELECT '', id, 1 FROM legion_agents LIMIT 5000;
	INSERT INTO legion_tags SELECT uid, 'tacme' FROM legion_agents WHERE id LIKE 'idle%0';
	UPDATE legion_agents SET tenant = 'acme' WHERE id LIKE 'idle%0';
	UPDATE legion_agents SET tenant = 'other' WHERE id LIKE 'idle%02';
	UPDATE legion_agents SET parent = 'idle1', root = 'idle1' WHERE id LIKE 'idle%00';
	UPDATE legion_agents SET status = 'waiting', wake_at = now() + '1 day' WHERE id LIKE 'idle%01';
	UPDATE legion_agents SET status = 'failed', owner = uid WHERE id LIKE 'idle%02'`

// life takes one agent through every kind of statement, and calls done after each.
func life(f fixture, id string, done func(step string)) {
	t, ctx, process := f.t, f.t.Context(), uuid.New()
	posted := post(t, f, claiming(id, process))[0]
	ok(t, posted.Err)
	done("first post")
	second := message(id)
	second.Quotas = []store.Quota{
		{Account: store.Account{Caller: "someone"}, Window: time.Hour, Turns: 100, Tokens: 1000, Running: 100},
	}
	ok(t, post(t, f, second)[0].Err)
	done("second post")

	w := firstWrite(posted.Head, entry())
	child := store.Change{
		UID:        uuid.New(),
		New:        &store.NewAgent{ID: id + ".1", Parent: id},
		Checkpoint: store.Checkpoint{Status: store.Waiting},
	}
	w.Changes, w.Deliveries = append(w.Changes, child), []store.NewDelivery{{ID: uuid.New(), Channel: "c"}}
	w.Needs = &store.Needs{Requests: 1}
	ok(t, f.commit(w)[0].Err)
	ok(t, f.commit(w)[0].Err)
	done("commit and resend")

	for name, filter := range map[string]store.Filter{
		"sweep":   {Roots: true, Status: store.Running, Unowned: true, Awake: true},
		"due":     {Due: true},
		"owner":   {Owner: process},
		"root":    {Root: id},
		"ids":     {IDs: []string{id}},
		"asking":  {Roots: true, Asking: true},
		"stalled": {Stalled: true},
	} {
		for _, filter.After = range []uuid.UUID{{}, {15: 1}} {
			filter.Limit = 16
			heads, err := f.List(ctx, filter)
			ok(t, err)
			equal(t, name, len(heads) > 0, true)
		}
		done(name)
	}

	handedOver, err := f.List(ctx, store.Filter{HandedOver: true, Names: []string{posted.Head.Name}, Limit: 16})
	ok(t, err)
	equal(t, "runs handed over", len(handedOver), 0)
	done("handed over")

	totals, err := f.Totals(ctx)
	ok(t, err)
	equal(t, "requests", totals.Needs.Requests, 1)
	done("totals")

	_, err = f.Claim(ctx, []store.Claim{{UID: posted.Head.UID, Process: uuid.New()}})
	ok(t, err)
	equal(t, "descendants", len(f.load(id).Descendants), 1)
	done("claim and load")
	deliveries, err := f.ClaimDeliveries(ctx, store.DeliveryClaim{Process: process, Channels: []string{"c"}, Limit: 16})
	ok(t, err)
	ok(t, f.UpdateDelivery(ctx, store.DeliveryUpdate{
		ID:      deliveries[0].ID,
		Version: deliveries[0].Version,
		Status:  store.DeliverySent,
	}))
	done("delivery")
	ok(t, f.Delete(ctx, store.Delete{UID: posted.Head.UID}))
	done("delete")
	lifeOfATenant(f, id, done)
}

// lifeOfATenant does the same for the statements that only tenants need.
func lifeOfATenant(f fixture, id string, done func(step string)) {
	t, ctx, process := f.t, f.t.Context(), uuid.New()
	who := store.Identity{Tenant: "acme", User: "ann"}
	budget := store.Quota{Account: store.Account{Tenant: who.Tenant}, Window: time.Hour, CostNanoUSD: 1000}
	p := claiming(id, process)
	p.Identity, p.Labels, p.TenantRunning, p.Quotas = who, store.Labels{"a": "1"}, 5, []store.Quota{budget}
	posted := post(t, f, p)[0]
	ok(t, posted.Err)
	done("a tenant's post")

	w := firstWrite(posted.Head, entry())
	w.Uses = []store.Use{{Account: budget.Account, Grain: time.Minute, Amount: store.Amount{CostNanoUSD: 1}}}
	w.Release, w.WakeAt = true, time.Now().Add(-time.Hour)
	ok(t, f.commit(w)[0].Err)
	_, err := f.Balances(ctx, []store.Quota{budget})
	ok(t, err)
	done("spending")

	for name, filter := range map[string]store.Filter{
		"a tenant's line":  {Due: true, Unowned: true, ByDue: true, Tenant: &who.Tenant},
		"a tenant's roots": {Tenant: &who.Tenant, Newest: true},
		"a user's roots":   {Tenant: &who.Tenant, User: &who.User},
		"a label's roots":  {Tenant: &who.Tenant, Labels: p.Labels},
	} {
		filter.Limit = 8
		heads, err := f.List(ctx, filter)
		ok(t, err)
		equal(t, name, len(heads) > 0, true)
		done(name)
	}
	_, err = f.DueTenants(ctx, store.TenantRange{Limit: 16})
	ok(t, err)
	claimed, err := f.Claim(ctx, []store.Claim{{UID: p.UID, Process: process, TenantRunning: 5}})
	ok(t, cmp.Or(err, claimed[0].Err))
	done("a tenant's claim")
	ok(t, f.Delete(ctx, store.Delete{UID: p.UID}))
	ok(t, f.DeleteUsage(ctx, who.Tenant))
	done("a tenant's deletion")
}

func TestPlansMadeOnTinyTablesSuitLargeOnes(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(fixture){
		"no statistics":   func(fixture) {},
		"analyzed, empty": func(f fixture) { f.exec(`VACUUM ANALYZE`) },
		"analyzed, all running": func(f fixture) {
			f.start("x")
			f.start("y")
			f.exec(`UPDATE legion_agents SET wake_at = now()`)
			f.exec(`VACUUM ANALYZE`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := counting(t)
			prepare(f)
			life(f, "early", func(string) {})
			f.exec(growth)

			before := f.rowsRead()
			f.exec(`SELECT count(body) FROM legion_journal`)
			equal(t, "a scan is counted", f.rowsRead()-before >= 100000, true)
			before = f.rowsRead()
			life(f, "late", func(step string) {
				after, most := f.rowsRead(), int64(50)
				if step == "totals" {
					most += 2000 // Those that wait or have failed.
				}
				if after-before > most {
					t.Errorf("%s read %d rows", step, after-before)
				}
				before = after
			})
		})
	}
}

func TestATurnStoresLittleMoreThanItsEntries(t *testing.T) {
	t.Parallel()
	// Other tests' transactions would keep old rows from being pruned.
	f := open(t, newPool(t, pgtest.NewCluster(t).URL(), oneConnection))
	const rounds, turns, steps = 12, 64, 22
	const size = `SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables`
	before := f.number(size)
	for round := range rounds {
		posts, writes := make([]store.Post, turns), make([]store.Write, turns)
		for i := range posts {
			posts[i] = claiming(uuid.NewString(), uuid.UUID{byte(round + 1)})
			posts[i].Body, posts[i].Opening = entry(), &store.Opening{Entry: entry(), Execution: []byte("open")}
		}
		for i, posted := range post(t, f, posts...) {
			writes[i] = firstWrite(posted.Head, entry())
		}
		for step := 2; step <= steps; step++ {
			for i, answer := range f.commit(writes...) {
				ok(t, answer.Err)
				writes[i] = next(writes[i], entry())
				if step == steps-1 {
					writes[i].Release = true
					writes[i].Changes[0].Status = store.Idle
					writes[i].Changes[0].Execution = nil
				}
			}
		}
	}
	perTurn := (f.number(size) - before) / (rounds * turns)
	hot := f.statistic(`n_tup_hot_upd`, `pg_stat_user_tables`) * 100 / (rounds * turns * steps)
	report := fmt.Sprintf("%d bytes a turn, before any vacuum; %d%% of commits were heap-only", perTurn, hot)
	t.Log(report)
	if perTurn >= 30000 || hot < 80 {
		t.Fail()
	}
}
