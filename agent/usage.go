package agent

import "math"

// Usage is what model calls used, in tokens and in money.
type Usage struct {
	// InputTokens includes those read from or written to a prompt cache.
	InputTokens int64 `json:"input_tokens"`
	// OutputTokens includes those spent on reasoning.
	OutputTokens int64 `json:"output_tokens"`
	// CachedTokens is the part of InputTokens that was read from a cache.
	CachedTokens int64 `json:"cached_tokens,omitempty"`
	// CacheWriteTokens is the part of InputTokens that was written to a cache.
	CacheWriteTokens int64 `json:"cache_write_tokens,omitempty"`
	// ReasoningTokens is the part of OutputTokens that was reasoning, if the provider says.
	ReasoningTokens int64 `json:"reasoning_tokens,omitempty"`
	// CostUSD is the cost in US dollars. It is nil unless every token has a
	// known [Price]. The number is shared and must not be changed.
	CostUSD *float64 `json:"cost_usd,omitempty"`
}

// Add returns the sum of u and v. It has no cost if either has tokens without one.
func (u Usage) Add(v Usage) Usage {
	sum := Usage{
		InputTokens:      u.InputTokens + v.InputTokens,
		OutputTokens:     u.OutputTokens + v.OutputTokens,
		CachedTokens:     u.CachedTokens + v.CachedTokens,
		CacheWriteTokens: u.CacheWriteTokens + v.CacheWriteTokens,
		ReasoningTokens:  u.ReasoningTokens + v.ReasoningTokens,
	}
	switch {
	case u.CostUSD != nil && v.CostUSD != nil:
		sum.CostUSD = dollars(*u.CostUSD + *v.CostUSD)
	case u.CostUSD != nil && v.Total() == 0:
		sum.CostUSD = u.CostUSD
	case v.CostUSD != nil && u.Total() == 0:
		sum.CostUSD = v.CostUSD
	}
	return sum
}

// Total returns input plus output tokens.
func (u Usage) Total() int64 { return u.InputTokens + u.OutputTokens }

// dollars rounds to a billionth, so that a sum is the same in any order and prints short.
func dollars(amount float64) *float64 {
	rounded := math.Round(amount*1e9) / 1e9
	return &rounded
}

// Price is what a model costs, in US dollars for a million tokens.
type Price struct {
	Input, Output float64
	// CachedInput prices the tokens that are read from a prompt cache. Zero means the same as Input; see [Free].
	CachedInput float64
	// CacheWrite prices the tokens that are written to a prompt cache. Zero means the same as Input; see [Free].
	CacheWrite float64
	// Long, if not nil, replaces this price for every token of a long request.
	Long *Price
	// LongAbove is the number of input tokens above which a request is long.
	LongAbove int64
}

// Free, as the rate of cached or written tokens in a [Price], means that they cost nothing.
const Free = math.SmallestNonzeroFloat64

// Cost returns what one request with this usage costs, in US dollars.
func (p Price) Cost(u Usage) float64 {
	if p.Long != nil && u.InputTokens > p.LongAbove {
		return p.Long.Cost(u)
	}
	if p.CachedInput == 0 {
		p.CachedInput = p.Input
	}
	if p.CacheWrite == 0 {
		p.CacheWrite = p.Input
	}
	uncached := max(u.InputTokens-u.CachedTokens-u.CacheWriteTokens, 0)
	perMillion := float64(uncached)*p.Input +
		float64(u.CachedTokens)*p.CachedInput +
		float64(u.CacheWriteTokens)*p.CacheWrite +
		float64(u.OutputTokens)*p.Output
	return *dollars(perMillion / 1e6)
}
