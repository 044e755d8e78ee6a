package sqlite

import (
	"time"

	"github.com/legion-go/legion/store"
)

// spend records a caller's use of turns or of tokens. The column meter holds the name of the limit.
func (t *tx) spend(caller string, meter store.QuotaLimit, amount int64) error {
	if caller == "" || amount <= 0 {
		return nil
	}
	return t.exec(`
		INSERT INTO legion_usage (caller, meter, used_at, amount) VALUES (?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET amount = amount + excluded.amount`, caller, meter, micros(t.now), amount)
}

const countActive = `SELECT count(*) FROM legion_agents INDEXED BY legion_agents_active WHERE active_for = ?`

// checkQuota returns the refusal of a message to a, if any.
func (t *tx) checkQuota(a *agent, q store.Quota) (refused, err error) {
	if q.Caller == "" {
		return nil, nil
	}
	if refused, err := t.checkMeter(q, store.LimitTurns, q.Turns); refused != nil || err != nil {
		return refused, err
	}
	if refused, err := t.checkMeter(q, store.LimitTokens, q.Tokens); refused != nil || err != nil {
		return refused, err
	}
	if q.Running == 0 || a.stored.activeFor.String == q.Caller {
		return nil, nil
	}
	var active int64
	if _, err := t.row(countActive, []any{q.Caller}, &active); err != nil || active < q.Running {
		return nil, err
	}
	return &store.QuotaError{Limit: store.LimitRunningAgents}, nil
}

// checkMeter forgets what has left the window, and refuses if the rest reaches bound.
func (t *tx) checkMeter(q store.Quota, meter store.QuotaLimit, bound int64) (refused, err error) {
	since := t.now.Add(-q.Window)
	const forget = `DELETE FROM legion_usage WHERE caller = ? AND meter = ? AND used_at <= ?`
	err = t.exec(forget, q.Caller, meter, micros(since))
	if err != nil || bound == 0 {
		return nil, err
	}
	// A plain sum is much quicker than a running one, and nearly always enough.
	var used int64
	const selectUsed = `SELECT coalesce(sum(amount), 0) FROM legion_usage WHERE caller = ? AND meter = ?`
	_, err = t.row(selectUsed, []any{q.Caller, meter}, &used)
	if err != nil || used < bound {
		return nil, err
	}
	// Find the use that must leave the window for the rest to be under the bound.
	var lastToLeave time.Time
	_, err = t.row(`
		SELECT used_at FROM (
			SELECT used_at, sum(amount) OVER (ORDER BY used_at) AS gone FROM legion_usage WHERE caller = ? AND meter = ?
		) WHERE gone > ? LIMIT 1`, []any{q.Caller, meter, used - bound}, (*stamp)(&lastToLeave))
	return &store.QuotaError{Limit: meter, RetryAfter: lastToLeave.Sub(since)}, err
}
