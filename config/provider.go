package config

import (
	"slices"
	"strings"
	"time"

	"github.com/legion-go/legion/agent"
	doc "github.com/legion-go/legion/config/internal/document"
)

// builtIn are the providers that need no entry. Each speaks the API of its name.
var builtIn = []string{"openai", "anthropic", "gemini"}

// standInURL takes the place of an address that is unknown or wrong. Nothing is ever sent to it.
const standInURL = "http://stand-in.invalid"

type provider struct {
	name, api, baseURL, key string
	headers                 map[string]string
	stallTimeout            time.Duration
}

// provider returns the provider of a name that is known to exist. One that is
// unknown or wrong in part gets an address that needs no key.
func (b *builder) provider(name string) provider {
	k := b.keys.Providers.ByName[name]
	r := b.Reader
	if k == nil {
		k = &providerKeys{}
	}
	p := provider{name: name, api: k.API.Get(r), stallTimeout: k.StallTimeout.Get(r)}
	switch {
	case strings.Contains(name, ":"):
		b.Fail(k.At, "a provider's name cannot hold a colon, which ends it in a model's name")
	case k.API.Given() || k.Broken:
		// The API is known, or the mistake in the entry has been reported.
	case slices.Contains(builtIn, name):
		p.api = name
	default:
		b.Fail(k.At, `the key "api" is missing: write api: openai, api: anthropic or api: gemini`)
	}
	known := r.Watch()
	p.key = k.APIKey.Get(r)
	p.headers = b.headers(k.Headers)
	if k.BaseURL.Get(r) != "" {
		p.baseURL = b.url(k.BaseURL)
	}
	if b.onlyChecking() || !known() {
		p.baseURL = standInURL
	}
	return p
}

func (f *File) hasProvider(name string) bool {
	return f.keys.Providers.ByName[name] != nil || slices.Contains(builtIn, name)
}

// providerNames returns those of the file, then the built-in ones that it does not define.
func (b *builder) providerNames() []string {
	names := slices.Clone(b.keys.Providers.Names)
	for _, name := range builtIn {
		if b.keys.Providers.ByName[name] == nil {
			names = append(names, name)
		}
	}
	return names
}

// splitModel returns the zero provider if the model is unknown or wrong.
func (b *builder) splitModel(k doc.Text) (p provider, model string) {
	written, ok := k.Lookup(b.Reader)
	if !ok {
		return provider{}, ""
	}
	name, model, _ := strings.Cut(strings.TrimSpace(written), ":")
	model = strings.TrimSpace(model)
	known := b.providerNames()
	switch {
	case model == "":
		b.Fail(k.At, "write a provider, a colon and a model, as in openai:gpt-6.1-terra")
	case slices.Contains(known, name):
		p = b.provider(name)
	case b.keys.Providers.Broken:
		// The provider may be in that section, whose mistake has been reported.
	case k.Literal() && doc.Nearest(name, known) == "":
		b.Fail(k.At, "unknown provider %.64q: %s, or define it under providers", name, doc.Suggest(name, known))
	default:
		b.Unknown(k, "provider", name, b.providerNames)
	}
	return p, model
}

func (b *builder) prices() map[string]agent.Price {
	var prices map[string]agent.Price
	// An agent that is written in Go may have a provider that the file does not know.
	allProvidersKnown := !b.keys.Providers.Broken && len(b.options.Agents) == 0
	for _, written := range b.keys.Prices.Names {
		k := b.keys.Prices.ByName[written]
		name, model, _ := strings.Cut(written, ":")
		switch {
		case strings.TrimSpace(model) == "":
			b.Fail(k.At, `write a provider, a colon and a model, as in "openai:gpt-6.1-terra"`)
		case allProvidersKnown && !b.hasProvider(name):
			b.Fail(k.At, "unknown provider %.64q: %s", name, doc.Suggest(name, b.providerNames()))
		}
		if prices == nil {
			prices = map[string]agent.Price{}
		}
		prices[name+":"+strings.TrimSpace(model)] = agent.Price{
			Input:       b.dollars(k.Input),
			Output:      b.dollars(k.Output),
			CachedInput: b.cacheRate(k.CachedInput),
			CacheWrite:  b.cacheRate(k.CacheWrite),
		}
	}
	return prices
}

func (b *builder) dollars(k doc.Number) float64 {
	amount := k.Get(b.Reader)
	if amount < 0 {
		b.Fail(k.At, "it must not be negative")
	}
	return max(amount, 0)
}

// cacheRate returns [agent.Free] for a rate that is written as zero, since in a price zero means left out.
func (b *builder) cacheRate(k doc.Number) float64 {
	if rate := b.dollars(k); rate > 0 || !k.Given() {
		return rate
	}
	return agent.Free
}
