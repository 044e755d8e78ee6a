package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/legion-go/legion/agent"
	doc "github.com/legion-go/legion/config/internal/document"
	"github.com/legion-go/legion/internal/step"
)

// agent returns the agent of a name that is known to exist.
func (b *builder) agent(name string) *agent.Agent {
	k := b.agents.written.ByName[name]
	if k == nil {
		a := b.agents.fromApp[name]
		b.reach(a, map[*agent.Agent]bool{})
		return a
	}
	if a := b.agents.built[name]; a != nil {
		return a
	}
	b.agents.checkName(b, k.At, name)
	a := b.ownSettings(name, k)
	b.agents.built[name] = a // before its sub-agents, which may lead back to it
	if channel, ok := b.channels.resolve(b, k.DeliverTo); ok {
		a.DeliverTo, b.reached[channel] = channel, true
	}
	b.equip(a, k)
	return a
}

// reach notes the channels of a Go agent and its descendants.
func (b *builder) reach(a *agent.Agent, seen map[*agent.Agent]bool) {
	if a == nil || seen[a] {
		return
	}
	seen[a], b.reached[a.DeliverTo] = true, true
	for _, sub := range a.Agents {
		b.reach(sub, seen)
	}
}

func (b *builder) ownSettings(name string, k *agentKeys) *agent.Agent {
	r := b.Reader
	a := &agent.Agent{
		Name:             name,
		Description:      k.Description.Get(r),
		Model:            b.model(&k.modelKeys),
		Instructions:     k.Instructions.Get(r),
		AskHuman:         k.AskHuman.Get(r),
		Code:             b.code(&k.codeKeys),
		OutputSchema:     b.jsonSchema(k.OutputSchema),
		MaxIterations:    k.MaxIterations.Get(r),
		MaxRetries:       k.MaxRetries.Get(r),
		ModelTimeout:     k.ModelTimeout.Get(r),
		MaxMessageLength: k.MaxMessageLength.Get(r),
		MaxTurnTokens:    k.MaxTurnTokens.Get(r),
		ContextTokens:    k.ContextTokens.Get(r),
		MaxSubAgents:     k.MaxSubAgents.Get(r),
		MaxParallelCalls: k.MaxParallelCalls.Get(r),
	}
	if k.MaxRetries.Given() && a.MaxRetries == 0 {
		a.MaxRetries = agent.NoRetries
	}
	return a
}

// equip gives an agent its tools and sub-agents, which the model calls by name.
func (b *builder) equip(a *agent.Agent, k *agentKeys) {
	taken := map[string]bool{"ask_human": a.AskHuman, "run_code": true}
	free := func(at doc.At, name string) bool {
		if taken[name] {
			b.Fail(at, "the agent already has a tool, a sub-agent or a built-in named %.64q", name)
			return false
		}
		taken[name] = true
		return true
	}
	for _, ref := range k.Tools.Items {
		if name, ok := b.tools.resolve(b, ref); ok && free(ref.At, name) {
			if tool := b.tool(name); b.servers[name] == nil {
				a.Tools = append(a.Tools, tool)
			} else {
				b.servers[name].users = append(b.servers[name].users, a)
			}
		}
	}
	for _, ref := range k.Agents.Items {
		if name, ok := b.agents.resolve(b, ref); ok && free(ref.At, name) {
			a.Agents = append(a.Agents, b.agent(name))
		}
	}
}

func (b *builder) code(k *codeKeys) *agent.Code {
	r := b.Reader
	if k.Mode.Get(r) != "code" {
		return nil
	}
	code := &agent.Code{
		BindingScope:    agent.BindingScope(k.BindingScope.Get(r)),
		Timeout:         k.SandboxTimeout.Get(r),
		Memory:          k.SandboxMemory.Get(r),
		MaxCalls:        k.SandboxMaxCalls.Get(r),
		MaxBindingBytes: k.MaxBindingBytes.Get(r),
	}
	if code.Memory > 0 && code.Memory < 1e6 {
		b.Fail(k.SandboxMemory.At, "it must be at least 1MB: give a unit, as in 64MiB")
	}
	if !b.rehearsing() {
		code.Sandbox = b.started.sandbox(b.keys.Sandbox.Workers.Get(r), b.keys.Sandbox.IdleTimeout.Get(r))
	}
	return code
}

// jsonSchema returns a schema that the runtime accepts, or nil.
func (b *builder) jsonSchema(k doc.JSON) json.RawMessage {
	schema := k.Get(b.Reader)
	if schema == nil {
		return nil
	}
	_, err := step.Compile([]*agent.Agent{{Name: "probe", Model: standInModel(), OutputSchema: schema}}, step.Limits{}, nil)
	if err == nil {
		return schema
	}
	_, cause, _ := strings.Cut(err.Error(), "output schema: ")
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		cause = explainMismatch(mismatch)
	} else if strings.Contains(cause, "into an int") {
		cause = "a length or count, such as maxLength, is a whole number without quotes"
	}
	b.Fail(k.At, "not a valid JSON Schema: %s", cause)
	return nil
}

// explainMismatch words the decoder's complaint without its Go types.
func explainMismatch(e *json.UnmarshalTypeError) string {
	switch keyword := e.Field[strings.LastIndex(e.Field, ".")+1:]; keyword {
	case "required":
		return `"required" is a list of names beside "properties", as in required: [order]`
	case "", "properties":
		return fmt.Sprintf("expected a schema, such as {type: string}, but found a value of type %s", e.Value)
	default:
		return fmt.Sprintf("%q cannot have a value of type %s", keyword, e.Value)
	}
}
