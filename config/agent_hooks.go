package config

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/legion-go/legion/agent"
	doc "github.com/legion-go/legion/config/internal/document"
	"github.com/legion-go/legion/tool/http"
)

// setHooks gives an agent its Prepare and its hooks, if the file has any.
func (b *builder) setHooks(a *agent.Agent, k *agentKeys) {
	if k.Prepare.Given() {
		a.Prepare, _ = http.Prepare(b.hookEndpoint(&k.Prepare.endpointKeys), b.preparedModels(k))
		a.PrepareTimeout = k.Prepare.Timeout.Get(b.Reader)
	}
	if !k.Model.Given() && !k.Model.Broken {
		b.refuse("it goes with the agent's own model, and there is none: add model, or remove this", k.Fallback.At)
	}
	a.Hooks = agent.Hooks{
		Message: hook[agent.Message](b, &k.Hooks.Message),
		Call:    hook[agent.Invocation](b, &k.Hooks.Call),
		Result:  hook[agent.Result](b, &k.Hooks.Result),
		Reply:   hook[agent.Reply](b, &k.Hooks.Reply),
		Timeout: k.Hooks.Timeout.Get(b.Reader),
	}
}

// hook returns nil if k is left out.
func hook[S http.Subject](b *builder, k *endpointKeys) func(context.Context, agent.Turn, S) (agent.Ruling, error) {
	if !k.Given() {
		return nil
	}
	judge, _ := http.Hook[S](b.hookEndpoint(k))
	return judge
}

// hookEndpoint returns an endpoint that package http takes. It has noted any mistake in it.
func (b *builder) hookEndpoint(k *endpointKeys) http.Endpoint {
	to := b.endpoint(k)
	if !b.onlyChecking() {
		to.Secrets = slices.Concat(b.endpointSecrets(k.URL, k.Headers), b.serverSecrets())
	}
	if _, err := http.Reconciler(to); err != nil {
		// A header is one that each request sets.
		b.check(k.Headers.At, errors.Unwrap(err))
		to.Headers = nil
	}
	return to
}

// preparedModels returns what makes a model of a name that an agent's prepare gives. A provider's
// variables are read only then, so that many tenants' providers cost nothing until they are used.
func (b *builder) preparedModels(k *agentKeys) func(written string) (agent.Model, error) {
	file := b.File
	lookup := b.Lookup
	ownAPI := ""
	if own, _ := b.splitModel(k.Model); own.api != "" {
		ownAPI = apiFamily(own.api)
	}
	return func(written string) (agent.Model, error) {
		name, id, _ := strings.Cut(written, ":")
		if id == "" {
			// It is not quoted, since it may be a key that was given by mistake.
			return nil, errors.New("its model must be a provider of this file, a colon and a model")
		}
		if !file.hasProvider(name) {
			return nil, fmt.Errorf("its model is of the provider %.80q, which this file lacks", name)
		}
		fresh := file.newBuilder(lookup)
		p := fresh.provider(name)
		options := &k.modelKeys
		if ownAPI != "" && ownAPI != apiFamily(p.api) {
			options = &modelKeys{}
		}
		model := fresh.modelOf(p, id, options, doc.At{Line: k.Prepare.Line, Path: k.Prepare.Path})
		return model, fresh.err()
	}
}

// apiFamily is the same for the APIs that take the same model options.
func apiFamily(api string) string {
	family, _, _ := strings.Cut(api, "-")
	return family
}
