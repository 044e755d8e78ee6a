package memory

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/legion-go/legion/store"
)

// use is what an account used at one date.
type use struct {
	at    time.Time
	turns int64
	store.Use
}

// meter holds what every account has used.
type meter struct {
	// uses has each account's, oldest first.
	uses map[store.Account][]use
	// callers has the account of each use of a caller, oldest first.
	callers []store.Account
	// longestWindow is the longest that any caller's quota has had.
	longestWindow time.Duration
}

func (m *meter) add(u store.Use, turns int64, now time.Time) {
	at := now
	if grain := u.Grain.Microseconds(); grain > 0 {
		at = time.UnixMicro((now.UnixMicro()/grain + 1) * grain)
	}
	uses := m.uses[u.Account]
	i, _ := slices.BinarySearchFunc(uses, at, func(u use, at time.Time) int { return u.at.Compare(at) })
	for ; i < len(uses) && uses[i].at.Equal(at); i++ {
		if same := &uses[i]; same.Agent == u.Agent && same.Model == u.Model {
			same.Amount = same.Add(u.Amount)
			same.turns += turns
			return
		}
	}
	m.uses[u.Account] = slices.Insert(uses, i, use{at: at, turns: turns, Use: u})
	if u.Caller != "" {
		m.callers = append(m.callers, u.Account)
	}
}

// forget remembers a caller's window, and forgets use that is older than the longest. That is any caller's
// use, since many never come back. A tenant's own use is forgotten when it is too old to be asked for.
func (m *meter) forget(q store.Quota, now time.Time) {
	if q.Caller == "" {
		for m.forgetOldest(q.Account, now.Add(-store.TenantUseKept)) {
			continue
		}
		return
	}
	m.longestWindow = max(m.longestWindow, q.Window)
	for len(m.callers) > 0 && m.forgetOldest(m.callers[0], now.Add(-m.longestWindow)) {
		m.callers = m.callers[1:]
	}
}

// forgetOldest forgets an account's oldest use unless that is after a time, and reports whether it did.
func (m *meter) forgetOldest(account store.Account, keepAfter time.Time) bool {
	uses := m.uses[account]
	if len(uses) == 0 || uses[0].at.After(keepAfter) {
		return false
	}
	m.uses[account] = uses[1:]
	if len(uses) == 1 {
		delete(m.uses, account)
	}
	return true
}

// check refuses if an account's use within its window reaches a bound.
func (m *meter) check(q store.Quota, now time.Time) error {
	since := now.Add(-q.Window)
	uses := m.uses[q.Account]
	tokens := func(u use) int64 { return u.InputTokens + u.OutputTokens }
	return cmp.Or(
		checkBound(uses, since, store.LimitTurns, q.Turns, func(u use) int64 { return u.turns }),
		checkBound(uses, since, store.LimitTokens, q.Tokens, tokens),
		checkBound(uses, since, store.LimitSpend, q.CostNanoUSD, func(u use) int64 { return u.CostNanoUSD }),
	)
}

func checkBound(uses []use, since time.Time, limit store.QuotaLimit, bound int64, amount func(use) int64) error {
	if bound == 0 {
		return nil
	}
	// Add up from the newest use. There is room again once the use that reaches the bound has left the window.
	var total int64
	for _, u := range slices.Backward(uses) {
		if !u.at.After(since) {
			break
		}
		total += amount(u)
		if total >= bound {
			return &store.QuotaError{Limit: limit, RetryAfter: u.at.Sub(since)}
		}
	}
	return nil
}

// checkQuota refuses a message to a, which is nil for a new root.
func (s *Store) checkQuota(a *agent, q store.Quota, now time.Time) error {
	s.meter.forget(q, now)
	if err := s.meter.check(q, now); err != nil {
		return err
	}
	countsAlready := a != nil && placeOf(a).activeFor == q.Caller
	active := int64(len(s.index.active[q.Caller]))
	if q.Running > 0 && !countsAlready && active >= q.Running {
		return &store.QuotaError{Limit: store.LimitRunningAgents}
	}
	return nil
}

// Balances implements [store.Meter].
func (s *Store) Balances(ctx context.Context, budgets []store.Quota) ([]store.Balance, error) {
	return batch(ctx, s, budgets, s.meter.balance)
}

func (m *meter) balance(q store.Quota, now time.Time) (b store.Balance) {
	since := now.Add(-q.Window)
	for _, u := range slices.Backward(m.uses[q.Account]) {
		if !u.at.After(since) {
			break
		}
		b.ModelCalls += u.ModelCalls
		b.CostNanoUSD += u.CostNanoUSD
		if b.CostNanoUSD >= q.CostNanoUSD && b.RetryAfter == 0 {
			b.RetryAfter = u.at.Sub(since)
		}
	}
	return b
}

// Usage implements [store.Meter].
func (s *Store) Usage(ctx context.Context, f store.UsageFilter) (all []store.Use, err error) {
	err = s.locked(ctx, func(time.Time) error {
		sums := map[store.Use]store.Amount{}
		for account, uses := range s.meter.uses {
			if account.Tenant == "" || (f.Tenant != "" && account.Tenant != f.Tenant) {
				continue
			}
			for _, u := range uses {
				if group := (store.Use{Account: account, Agent: u.Agent, Model: u.Model}); u.at.After(f.Since) {
					sums[group] = sums[group].Add(u.Amount)
				}
			}
		}
		for group, sum := range sums {
			group.Amount = sum
			all = append(all, group)
		}
		return nil
	})
	return all, err
}

// DeleteUsage implements [store.Meter].
func (s *Store) DeleteUsage(ctx context.Context, tenant string) error {
	return s.locked(ctx, func(time.Time) error {
		delete(s.meter.uses, store.Account{Tenant: tenant})
		return nil
	})
}
