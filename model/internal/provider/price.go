package provider

import (
	"regexp"
	"time"

	"github.com/legion-go/legion/agent"
)

// listPrices are the standard rates of current models, as of 2026-12-29.
var listPrices = map[string]agent.Price{
	"openai:gpt-6.2-astra": longAbove(272_000, rates(8, 0.4, 10, 40), 2, 1.5),
	"openai:gpt-6.2-sol":   longAbove(272_000, rates(2, 0.1, 2.5, 10), 2, 1.5),
	"openai:gpt-6.1-sol":   longAbove(272_000, rates(2, 0.1, 2.5, 10), 2, 1.5),
	"openai:gpt-6.1-terra": longAbove(272_000, rates(1, 0.05, 1.25, 5), 2, 1.5),
	"openai:gpt-6-astra":   longAbove(272_000, rates(10, 1, 12.5, 50), 2, 1.5),
	"openai:gpt-6-sol":     longAbove(272_000, rates(2, 0.2, 2.5, 10), 2, 1.5),
	"openai:gpt-6-luna":    longAbove(272_000, rates(0.1, 0.01, 0.125, 0.5), 2, 1.5),

	"anthropic:claude-fable-5-2":  rates(8, 0.2, 10, 40),
	"anthropic:claude-fable-5-1":  rates(10, 0.25, 12.5, 50),
	"anthropic:claude-opus-5-5":   rates(4, 0.2, 5, 20),
	"anthropic:claude-sonnet-5-5": rates(2, 0.1, 2.5, 10),
	"anthropic:claude-haiku-5-5":  longAbove(100_000, rates(0.1, 0.01, 0.125, 0.5), 5, 5),
	"anthropic:claude-opus-5":     rates(5, 0.5, 6.25, 25),
	"anthropic:claude-sonnet-5":   rates(2, 0.2, 2.5, 10),
	"anthropic:claude-opus-4-8":   rates(5, 0.5, 6.25, 25),
	"anthropic:claude-sonnet-4-6": rates(3, 0.3, 3.75, 15),
	"anthropic:claude-haiku-4-5":  rates(1, 0.1, 1.25, 5),

	"gemini:gemini-4-argon":         rates(4, 0.2, 0, 20),
	"gemini:gemini-3.8-flash":       rates(1.5, 0.15, 0, 7.5),
	"gemini:gemini-3.5-flash":       rates(1.5, 0.15, 0, 9),
	"gemini:gemini-3.5-flash-lite":  rates(0.3, 0.03, 0, 2.5),
	"gemini:gemini-3.1-pro-preview": longAbove(200_000, rates(2, 0.2, 0, 12), 2, 1.5),
}

// offers are prices that hold in place of the list's until a date.
var offers = map[string]struct {
	price agent.Price
	until time.Time
}{
	"gemini:gemini-3.8-flash": {
		price: rates(0.75, 0.075, 0, 3.75),
		until: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC),
	},
}

func rates(input, cachedInput, cacheWrite, output float64) agent.Price {
	return agent.Price{Input: input, CachedInput: cachedInput, CacheWrite: cacheWrite, Output: output}
}

// longAbove adds the rates of a long request, as multiples of those for input and for output.
func longAbove(tokens int64, p agent.Price, input, output float64) agent.Price {
	p.LongAbove = tokens
	p.Long = new(rates(p.Input*input, p.CachedInput*input, p.CacheWrite*input, p.Output*output))
	return p
}

// snapshotDate ends the name of one version of a model.
var snapshotDate = regexp.MustCompile(`-\d{4}-?\d\d-?\d\d$`)

// ListPrice returns what a provider charges at a time for one of its current models.
func ListPrice(provider, model string, at time.Time) (agent.Price, bool) {
	name := provider + ":" + snapshotDate.ReplaceAllString(model, "")
	if offer := offers[name]; at.Before(offer.until) {
		return offer.price, true
	}
	price, known := listPrices[name]
	return price, known
}
