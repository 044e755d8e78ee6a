package recovery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/internal/trouble"
	"github.com/legion-go/legion/store"
)

// listing says whether a source is being read.
type listing int

const (
	notListing listing = iota
	listingOnce
	// listingThenAgain is a source that was asked for while it was being read. That reading may be out of date.
	listingThenAgain
)

// listed is the Recovery actor's message with the interrupted runs of one source.
// It may have some although err is set.
type listed struct {
	source int
	host   *actors.Host
	heads  []store.Head
	// forPeers counts the interrupted runs that are left to another process, and so are not in heads.
	forPeers int
	err      error
}

func (r *recoveryActor) isListing() bool {
	return slices.ContainsFunc(r.listings, func(l listing) bool { return l != notListing })
}

// list reads one source on a goroutine of its own, so that a slow store holds up no other.
func (r *recoveryActor) list(source int) {
	if r.listings[source] != notListing {
		r.listings[source] = listingThenAgain
		return
	}
	r.listings[source] = listingOnce
	go func() {
		result := listed{source: source}
		result.err = panics.Try(func() (err error) {
			result.host, err = r.sweeper.config.Sources[source].Host(r.sweeper.ctx)
			if err == nil {
				err = result.findInterrupted(r.sweeper.ctx)
			}
			return err
		})
		r.mailbox.Send(result)
	}()
}

// findInterrupted lists the roots that are marked running, have no live owner, and wait for no timer or peer.
func (l *listed) findInterrupted(ctx context.Context) error {
	if _, err := l.host.Reap(ctx); err != nil {
		return err
	}
	interrupted := store.Filter{Roots: true, Status: store.Running, Unowned: true, Awake: true}
	for head, err := range actors.Heads(ctx, l.host.Store, interrupted) {
		isForPeer := false
		if err == nil {
			isForPeer, err = l.host.LeavesToPeer(ctx, head)
		}
		switch {
		case err != nil:
			return err
		case actors.IsQueued(head), l.host.WaitsInTenantsLine(head):
			// The waker takes it up in its turn.
		case isForPeer:
			l.forPeers++
		default:
			l.heads = append(l.heads, head)
		}
	}
	l.heads = inTurnByTenant(l.heads)
	return nil
}

// inTurnByTenant returns every tenant's first root, then every tenant's second, and so on.
func inTurnByTenant(heads []store.Head) []store.Head {
	var rounds [][]store.Head
	counts := map[string]int{}
	for _, head := range heads {
		round := counts[head.Identity.Tenant]
		counts[head.Identity.Tenant]++
		if round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], head)
	}
	return slices.Concat(rounds...)
}

// takeListing queues the runs that a source has, and records the sweep.
func (r *recoveryActor) takeListing(m listed) {
	again := r.listings[m.source] == listingThenAgain
	r.listings[m.source] = notListing
	if again {
		r.list(m.source)
	}

	s := r.sweeper
	record := &Record{At: time.Now().UTC(), Store: s.config.Sources[m.source].Name, Outcomes: map[string]int{}}
	isClosing := s.ctx.Err() != nil || errors.Is(m.err, actors.ErrClosed)
	if m.err != nil && !isClosing {
		r.noteError(m.source, record, m.err)
	}
	suspectsBefore := len(r.suspects)
	r.enqueue(m, record)
	s.history.add(record)
	if record.Found > 0 {
		s.config.Log.Info(fmt.Sprintf("resuming %d interrupted run(s)", record.Found), "store", record.Store)
	}
	if found := len(r.suspects) - suspectsBefore; found > 0 {
		s.config.Log.Warn("runs that were interrupted again and again are retried one at a time, "+
			"each until it has finished a step", "runs", found, "store", record.Store)
	}
}

func (r *recoveryActor) noteError(source int, record *Record, err error) {
	r.sweeper.config.Trouble.Report(trouble.Fault{Kind: trouble.SweepFailed, Subject: record.Store, Cause: err})
	record.Error = err.Error()
	r.sourceErrs[source] = fmt.Errorf("%s: %w", record.Store, err)
}

// enqueue queues the listed runs that are new and that this process defines, and counts them in record.
func (r *recoveryActor) enqueue(m listed, record *Record) {
	s := r.sweeper
	undefined := map[uuid.UUID]bool{}
	for _, head := range m.heads {
		run := &interruptedRun{host: m.host, head: head, foundBy: record}
		if !m.host.Defines(head.Name) {
			undefined[head.UID] = true
			if !s.reportedUndefined[m.source][head.UID] {
				s.report(run, actors.Outcome{Err: actors.ErrUndefined})
			}
			continue
		}
		if r.runs[head.UID] != nil {
			continue
		}
		r.runs[head.UID] = run
		record.Found++
		record.Underway++
		run.needsSlot = s.config.ConcurrentRequestLimit > 0 || head.Owner != uuid.Nil
		r.addToQueue(run)
	}
	record.Left = m.forPeers + len(undefined)
	if m.err == nil {
		s.reportedUndefined[m.source] = undefined
	}
}
