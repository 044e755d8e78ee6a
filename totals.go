package legion

import (
	"context"

	"github.com/legion-go/legion/actors"
)

// Totals counts the unfinished work of a whole store.
type Totals struct {
	// Running, Waiting and Failed count roots.
	Running int64 `json:"running"`
	Waiting int64 `json:"waiting"`
	Failed  int64 `json:"failed"`
	// Stalled counts the roots that [Filter.Stalled] selects.
	Stalled int64 `json:"stalled"`
	// Requests and InDoubt are the sums of those of [Summary]. A request counts until a process has read its decision.
	Requests         int64 `json:"requests"`
	InDoubt          int64 `json:"in_doubt"`
	FailedDeliveries int64 `json:"failed_deliveries"`
}

// Totals counts the unfinished work. It gets no slower as finished conversations pile up.
func (rt *Runtime) Totals(ctx context.Context) (Totals, error) {
	s, err := rt.store()
	if err != nil {
		return Totals{}, err
	}
	t, err := s.Totals(ctx)
	if err != nil {
		return Totals{}, actors.Unavailable(ctx, err)
	}
	return Totals{
		Running:          t.Running,
		Waiting:          t.Waiting,
		Failed:           t.Failed,
		Stalled:          t.Stalled,
		Requests:         t.Needs.Requests,
		InDoubt:          t.Needs.InDoubt,
		FailedDeliveries: t.FailedDeliveries,
	}, nil
}
