package actors

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/store"
)

// retry paces the calls of a store that is failing.
type retry struct {
	failures  int
	at, since time.Time
	logged    bool
}

// patience is how long the store may fail before those who wait on a request are told.
const patience = 2 * time.Second

// failed reports whether a call of the store is to be made again, and if so sets when.
func (a *runActor) failed(err, refusal error) bool {
	if err == nil && !errors.Is(refusal, store.ErrBusy) {
		a.retry = retry{}
		return false
	}
	now := time.Now()
	a.retry.failures++
	if err == nil {
		// Another transaction holds the row, most often for the length of one fsync.
		a.retry.at, a.retry.since = now.Add(min(time.Millisecond<<min(a.retry.failures-1, 8), fastPoll)), time.Time{}
		return true
	}
	a.retry.at, a.retry.since = now.Add(min(pace.Backoff(a.retry.failures), patience/4)), cmp.Or(a.retry.since, now)
	if now.Sub(a.retry.since) >= patience {
		a.refuseRequests(fmt.Errorf("%w: %w", ErrUnavailable, err))
		if a.owned && !a.retry.logged {
			a.retry.logged = true
			a.host.Log.Warn("a run waits for the store", "agent_id", a.id, "error", err)
		}
	}
	return true
}

// refuseRequests answers the posts and drives that wait. None may be out.
func (a *runActor) refuseRequests(err error) {
	for _, p := range a.posts {
		p.posted <- store.Posted{Err: err}
	}
	for _, d := range a.drives {
		d.refuse(err)
	}
	a.posts, a.drives = nil, nil
}
