package lease

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/internal/trouble"
	"github.com/legion-go/legion/store"
)

// heartbeats is how often a lease is renewed within its length.
const heartbeats = 5

// Heartbeat returns the time between renewals.
func (l *Lease) Heartbeat() time.Duration { return l.process.Lease / heartbeats }

// Callbacks are how [Lease.Keep] passes on what it learns. None may block.
type Callbacks struct {
	// HasPeers is called at each heartbeat at which another process is registered.
	HasPeers func()
	// Lapsed is called when the lease is renewed after a break, in which a peer may
	// have taken runs over. It is also called when the store turns out to have lost commits.
	Lapsed func()
	// PeerGone is called when a peer has died or left, or may have during an outage.
	PeerGone func()
}

// Keep renews the lease until ctx ends.
func (l *Lease) Keep(ctx context.Context, on Callbacks) {
	wait := l.Heartbeat()
	failures := 0
	for {
		if len(l.Processes()) > 1 {
			on.HasPeers()
		}
		select {
		case <-ctx.Done():
			return
		case <-l.renewNow:
		case <-time.After(wait):
		}
		news, err := l.renew(ctx)
		if err != nil {
			if ctx.Err() == nil {
				l.reportFailure(err)
			}
			failures++
			wait = min(pace.Backoff(failures), l.Heartbeat())
			continue
		}
		afterOutage := failures > 0
		if afterOutage || news.lapsed {
			l.config.Log.Info("lease renewed", "store", l.config.Store.String(), "lapsed", news.lapsed)
		}
		if news.forgotten != nil {
			l.report(trouble.StoreWentBack, news.forgotten)
		}
		if news.lapsed || news.forgotten != nil {
			on.Lapsed()
		}
		if afterOutage || news.peerGone || news.forgotten != nil {
			on.PeerGone()
		}
		wait = l.Heartbeat()
		failures = 0
	}
}

// news is what has changed since the renewal before.
type news struct {
	lapsed   bool
	peerGone bool
	// forgotten, unless nil, says how the store has shown that it lost a renewal.
	forgotten error
}

func (l *Lease) renew(ctx context.Context) (news, error) {
	ctx, cancel := context.WithTimeout(ctx, max(l.process.Lease/2, time.Second))
	defer cancel()
	definitions := l.config.Definitions()
	sent := time.Now()
	renewal, err := l.session.Renew(ctx, definitions)
	received := time.Now()

	l.mu.Lock()
	defer l.mu.Unlock()
	l.endAttemptLocked(err)
	refusal, isRefused := errors.AsType[*store.KeyError](err)
	if isRefused || err == nil {
		l.refusal.Store(refusal)
	}
	if isOtherFormat(err) || isRefused {
		// Ending the lease now keeps this process from starting any more steps.
		l.heldUntil = time.Time{}
	}
	if err != nil {
		return news{}, err
	}
	changed := news{
		lapsed:   renewal.Reaped || !received.Before(l.heldUntil),
		peerGone: anyGone(l.processes, renewal.Processes),
	}
	if definitions != nil {
		changed.forgotten = l.noteDefinedLocked(renewal)
	}
	if changed.lapsed {
		l.heldSince = received
	}
	l.heldUntil = sent.Add(l.process.Lease)
	l.processes = renewal.Processes

	// The store read its clock at some time between sent and received. The estimate
	// moves no more than it must to fit that, so that Now does not jump about.
	leastOffset := renewal.Now.Sub(received)
	mostOffset := renewal.Now.Sub(sent)
	l.clockOffset = min(max(l.clockOffset, leastOffset), mostOffset)
	return changed, nil
}

// noteDefinedLocked notes when a renewal registered this process's definitions.
// It returns an error if the store has forgotten the one before.
func (l *Lease) noteDefinedLocked(renewal store.Renewal) error {
	before := l.definedAt
	for _, p := range renewal.Processes {
		if p.ID == l.process.ID {
			l.definedAt = p.ExpiresAt.Add(-p.Lease)
		}
	}
	const precision = time.Millisecond
	switch {
	case before.IsZero(), renewal.Previous.After(before.Add(-precision)):
		return nil
	case !renewal.Previous.IsZero():
		const format = "it acknowledged this process's renewal of %s, but the last that it has is of %s"
		return fmt.Errorf(format, before.UTC().Format(time.RFC3339), renewal.Previous.UTC().Format(time.RFC3339))
	case l.definedAt.Sub(before) < store.DefinitionsKept:
		return errors.New("it has no record of this process, whose renewals it had acknowledged")
	default:
		return nil // The process was away for so long that its record was dropped.
	}
}

// anyGone reports that a process is among those from before, and not among those of now.
func anyGone(before, now []store.Process) bool {
	present := make(map[uuid.UUID]bool, len(now))
	for _, p := range now {
		present[p.ID] = true
	}
	return slices.ContainsFunc(before, func(p store.Process) bool { return !present[p.ID] })
}

// isOtherFormat reports that the store's format is no longer the one that this program writes.
func isOtherFormat(err error) bool {
	_, is := errors.AsType[*store.SchemaError](err)
	return is
}

func (l *Lease) reportFailure(err error) {
	switch {
	case isOtherFormat(err):
		l.report(trouble.FormatChanged, err)
	case l.Refusal() != nil:
		l.report(trouble.KeyMissing, err)
	default:
		l.report(trouble.LeaseNotRenewed, err)
	}
}

func (l *Lease) report(kind *trouble.Kind, cause error) {
	l.config.Trouble.Report(trouble.Fault{Kind: kind, Subject: l.config.Store.String(), Cause: cause})
}
