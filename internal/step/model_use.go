package step

import (
	"slices"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/store"
)

// payers are whose quotas a model call counts against. Either may be empty.
type payers struct {
	caller, tenant string
}

func (r *Run) payers() payers {
	p := payers{tenant: r.identity.Tenant}
	if t := r.root.turn; t != nil {
		p.caller = t.caller
	}
	return p
}

// addUses adds to uses what one call of an agent's model counts against each of the payers.
func (p payers) addUses(uses []store.Use, agentName, model string, usage agent.Usage) []store.Use {
	amount := AmountOf(usage)
	if p.caller != "" {
		uses = append(uses, store.Use{Account: store.Account{Caller: p.caller}, Amount: amount})
	}
	if p.tenant != "" {
		account := store.Account{Tenant: p.tenant}
		uses = append(uses, store.Use{Account: account, Agent: agentName, Model: model, Amount: amount})
	}
	return uses
}

// AmountOf returns the usage of one model call, as a store counts it.
func AmountOf(usage agent.Usage) store.Amount {
	amount := store.Amount{ModelCalls: 1, InputTokens: usage.InputTokens, OutputTokens: usage.OutputTokens}
	if usage.CostUSD != nil {
		amount.CostNanoUSD = NanoUSD(*usage.CostUSD)
	} else {
		amount.UnpricedTokens = usage.Total()
	}
	return amount
}

// usageBySize estimates the tokens of the request, and of a reply of so many bytes.
func (g *Generate) usageBySize(replyBytes int) agent.Usage {
	request := &g.Request
	sent := len(request.Instructions) + len(text.Marshal(request.Tools)) + sizeOf(request.Messages...)
	return agent.Usage{InputTokens: int64(sent / bytesPerToken), OutputTokens: int64(replyBytes / bytesPerToken)}
}

// likelyReplyTokens is more than most replies have, since reserving too much only makes other calls wait.
const likelyReplyTokens = 4000

// LikelyCost estimates what the call will cost, in billionths of a dollar.
func (g *Generate) LikelyCost() int64 {
	usage := g.usageBySize(likelyReplyTokens * bytesPerToken)
	return AmountOf(g.Model.Priced(usage)).CostNanoUSD
}

// UsesIfCutShort estimates what the call has used, if it ended with no token counts after so many bytes of its reply.
func (g *Generate) UsesIfCutShort(replyBytes int) []store.Use {
	if g.payers == (payers{}) {
		return nil
	}
	usage := g.usageBySize(replyBytes)
	// All that came before the last reply has been sent before, and so is priced as read from the provider's cache.
	for i, m := range slices.Backward(g.Request.Messages) {
		if m.Role == agent.RoleAssistant {
			usage.CachedTokens = usage.InputTokens - int64(sizeOf(g.Request.Messages[i:]...)/bytesPerToken)
			break
		}
	}
	return g.payers.addUses(nil, g.agentName, g.Model.Name, g.Model.Priced(usage))
}

// chargeEstimate counts a reply that came with no token counts against its tenant, by its size and that of its request.
// Otherwise a server that gives no counts would let the tenant spend without end.
func (r *Run) chargeEstimate(asked *Generate, resp agent.Response) {
	received := sizeOf(agent.Message{Content: resp.Text, ToolCalls: resp.ToolCalls, Opaque: resp.Opaque})
	usage := asked.Model.Priced(asked.usageBySize(received))
	r.plan.Uses = payers{tenant: asked.Tenant}.addUses(r.plan.Uses, asked.agentName, asked.Model.Name, usage)
}
