package http

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/outcome"
	"github.com/legion-go/legion/internal/text"
)

// Reconciler returns a reconciler that POSTs {"key": …} and expects a 2xx with
// {"status": "done" | "not_done" | "unknown", "result": …}. Any other answer is
// an error, after which the runtime asks again.
func Reconciler(endpoint Endpoint) (agent.Reconciler, error) {
	p, err := newPoster(endpoint, markUnanswered)
	if err != nil {
		return nil, fmt.Errorf("HTTP reconciler: %w", err)
	}
	return p.reconcile, nil
}

// markUnanswered marks every failure alike, since a refused question says nothing about the call.
func markUnanswered(_ outcome.Kind, err error, wait time.Duration) error {
	return outcome.MarkWithWait(outcome.NoAnswer, err, wait)
}

func (p poster) reconcile(ctx context.Context, key string) (agent.Verdict, error) {
	// With an Idempotency-Key, the endpoint's middleware could replay an old answer.
	answer, err := p.post(ctx, "", fmt.Appendf(nil, `{"key":%s}`, text.Marshal(key)))
	if err != nil {
		return agent.Verdict{}, err
	}
	var verdict agent.Verdict
	if json.Unmarshal(answer.Output().Value, &verdict) == nil {
		switch verdict.Status {
		case agent.VerdictDone, agent.VerdictNotDone, agent.VerdictUnknown:
			verdict.Result = p.RedactJSON(verdict.Result)
			return verdict, nil
		}
	}
	const expected = `the reconciler must answer {"status": "done", "not_done" or "unknown"}`
	err = outcome.Quoting(expected, ", but answered "+p.Excerpt(answer.String()))
	return agent.Verdict{}, outcome.Mark(outcome.NoAnswer, err)
}
