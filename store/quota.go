package store

import (
	"context"
	"time"
)

// Meter keeps what accounts have used. Posts and writes add to it.
type Meter interface {
	// Balances says how each quota's account stands against its CostNanoUSD, which is above zero. It changes nothing.
	Balances(ctx context.Context, budgets []Quota) ([]Balance, error)
	// Usage returns the sums of what tenants have used: one for each tenant, agent and model, in any order.
	Usage(ctx context.Context, filter UsageFilter) ([]Use, error)
	// DeleteUsage forgets all that a tenant has used.
	DeleteUsage(ctx context.Context, tenant string) error
}

// Account is whose use is counted: a caller's or a tenant's. One field is set.
type Account struct {
	// Caller is valid UTF-8 without NUL, of at most 256 bytes.
	Caller string
	Tenant string
}

// Quota bounds what one account may start, across all processes. A bound of zero is no bound.
type Quota struct {
	Account
	// Window is how far back the next three bounds look. Processes may differ in it, so a store keeps every
	// caller's use for the longest Window that any caller's message has had, and need keep none that is older.
	// It keeps a tenant's use for [TenantUseKept].
	Window time.Duration
	// Turns bounds how many of a caller's messages are accepted within Window.
	Turns int64
	// Tokens refuses a message once the account's input and output tokens within Window add up to it.
	Tokens int64
	// CostNanoUSD does the same for their cost.
	CostNanoUSD int64
	// Running bounds a caller's active roots. A root is active if it is running, or is idle with
	// unread messages. It belongs to the Caller of its latest message that had one.
	// A message to a root that already counts is not refused, since it adds no root.
	Running int64
}

// Balance is what an account has used within the window of a quota.
type Balance struct {
	ModelCalls  int64
	CostNanoUSD int64
	// RetryAfter is zero unless the cost has reached the quota's bound. It is then as in a [QuotaError].
	RetryAfter time.Duration
}

// TenantUseKept is how long a store must keep what a tenant has used. Deleting a root does not shorten that.
const TenantUseKept = 400 * 24 * time.Hour

// Use is what an account used through one agent's calls of one model.
type Use struct {
	Account
	// Agent and Model are valid UTF-8 without NUL, and may be empty.
	Agent, Model string
	Amount
	// Grain, unless zero, has the use dated at the next multiple of this since 1970, so that the store can add it
	// to others of that date. A check then costs the same however busy the account is.
	Grain time.Duration
}

// Amount is how much was used.
type Amount struct {
	ModelCalls   int64
	InputTokens  int64
	OutputTokens int64
	// CostNanoUSD is the cost of the tokens that have a price, in billionths of a US dollar.
	CostNanoUSD int64
	// UnpricedTokens counts the others.
	UnpricedTokens int64
}

// Add returns the sum of a and b.
func (a Amount) Add(b Amount) Amount {
	return Amount{
		ModelCalls:     a.ModelCalls + b.ModelCalls,
		InputTokens:    a.InputTokens + b.InputTokens,
		OutputTokens:   a.OutputTokens + b.OutputTokens,
		CostNanoUSD:    a.CostNanoUSD + b.CostNanoUSD,
		UnpricedTokens: a.UnpricedTokens + b.UnpricedTokens,
	}
}

// UsageFilter selects the use that is dated after Since.
type UsageFilter struct {
	Since time.Time
	// Tenant, unless empty, selects that tenant's alone.
	Tenant string
}
