package http

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/toolresult"
)

// Reconciler returns a reconciler that POSTs {"key": …} and expects a 2xx with
// {"status": "done" | "not_done" | "unknown", "result": …}. Any other answer is
// an error, after which the runtime asks again.
func Reconciler(endpoint Endpoint) (agent.Reconciler, error) {
	p, err := newPoster(endpoint)
	if err != nil {
		return nil, fmt.Errorf("HTTP reconciler: %w", err)
	}
	return p.reconcile, nil
}

func (p poster) reconcile(ctx context.Context, key string) (agent.Verdict, error) {
	// With an Idempotency-Key, the endpoint's middleware could replay an old answer.
	answer, err := p.post(ctx, "", fmt.Appendf(nil, `{"key":%s}`, toolresult.Encode(key)))
	if err != nil {
		// A refused question says nothing about the call, so the error must not stay NotDone.
		return agent.Verdict{}, p.RedactError(err)
	}
	var verdict agent.Verdict
	if json.Unmarshal(answer.Output().Value, &verdict) == nil {
		switch verdict.Status {
		case agent.VerdictDone, agent.VerdictNotDone, agent.VerdictUnknown:
			return verdict, nil
		}
	}
	return agent.Verdict{}, fmt.Errorf(`the reconciler must answer {"status": "done", "not_done" or "unknown"}, but answered %s`, p.Excerpt(answer.String()))
}
