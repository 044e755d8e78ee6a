package config

import (
	"cmp"
	"strings"

	"github.com/legion-go/legion/agent"
	doc "github.com/legion-go/legion/config/internal/document"
	"github.com/legion-go/legion/delivery"
	"github.com/legion-go/legion/delivery/webhook"
	"github.com/legion-go/legion/internal/endpoint"
	"github.com/legion-go/legion/tool/http"
)

// address checks a URL and its headers, each at its own line. It leaves out
// the headers if they are wrong, and returns standInURL for a URL that is.
func (b *builder) address(urlKey doc.Text, headerKeys doc.Map[doc.Text]) (url string, headers map[string]string) {
	headers = doc.StringMap(b.Reader, headerKeys)
	for name, value := range headers {
		if _, err := endpoint.New(standInURL, map[string]string{name: value}, nil); err != nil {
			b.check(doc.At{Line: cmp.Or(headerKeys.ByName[name].Line, headerKeys.Line), Path: headerKeys.Path}, err)
			delete(headers, name)
		}
	}
	url, known := urlKey.Lookup(b.Reader)
	if !known {
		return "", headers
	}
	url = strings.TrimSpace(url)
	if _, err := endpoint.New(url, nil, nil); err != nil {
		b.check(urlKey.At, err)
		return standInURL, headers
	}
	return url, headers
}

// endpoint returns a valid endpoint, which is a stand-in if the keys are unknown or wrong.
func (b *builder) endpoint(k *endpointKeys) http.Endpoint {
	url, headers := b.address(k.URL, k.Headers)
	return http.Endpoint{URL: cmp.Or(url, standInURL), Headers: headers, MaxResultBytes: b.maxResult()}
}

// outcome returns how a tool or a channel settles an attempt whose outcome is unknown.
func (b *builder) outcome(k *outcomeKeys, byDefault agent.Guarantee) (agent.Guarantee, agent.Reconciler) {
	known := b.Watch()
	guarantee := cmp.Or(agent.Guarantee(k.Guarantee.Get(b.Reader)), byDefault)
	if guarantee != agent.GuaranteeAtMostOnce && known() {
		b.refuse("a reconciler is only asked under guarantee: at_most_once: set that, or remove the reconciler", k.Reconcile.At)
	}
	reconciler, _ := http.Reconciler(b.endpoint(&k.Reconcile)) // b.endpoint has checked it
	if !k.Reconcile.Given() || guarantee != agent.GuaranteeAtMostOnce {
		return guarantee, nil
	}
	return guarantee, reconciler
}

// channel returns the channel of a name that is known to exist.
func (b *builder) channel(name string) delivery.Channel {
	k := b.channels.written.ByName[name]
	if k == nil {
		return b.channels.fromApp[name]
	}
	b.channels.checkName(b, k.At, name)
	to := b.endpoint(&k.Webhook.endpointKeys)
	c, err := webhook.Channel(name, webhook.Endpoint{URL: to.URL, Headers: to.Headers, Secret: k.Webhook.Secret.Get(b.Reader)})
	if err != nil {
		b.check(k.Webhook.Secret.At, err)
		c, _ = webhook.Channel(name, webhook.Endpoint{URL: standInURL})
	}
	c.Guarantee, c.Reconcile = b.outcome(&k.outcomeKeys, agent.GuaranteeAtMostOnce)
	c.Timeout = k.Timeout.Get(b.Reader)
	return c
}
