package actors

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/internal/trouble"
	"github.com/legion-go/legion/store"
)

// A run that needs a tool which this process lacks is stranded: see need.go in package step. Its actor reads
// the roster, which says what the other processes define. If one of them can meet the need, the run is let go with
// that need in its head, and is due at once. The wakers of the processes that cannot meet the need then pass
// the run over, for as long as the roster has one that can.

// rosterAge is how old a roster may be, if it only decides whether to claim a run. The run's actor reads a new one.
const rosterAge = time.Second

type datedRoster struct {
	journal.Roster
	readAt time.Time
}

func (c Config) manifest() journal.Manifest { return c.Catalog.Manifest(c.Channels) }

func (c Config) definitionsToRegister() []byte {
	if c.OnDemand {
		return nil
	}
	manifest := c.manifest()
	manifest.Schedules = c.Schedules
	return text.Marshal(manifest)
}

// CatalogGrew tells the peers at once of an agent that this process has come to define.
func (h *Host) CatalogGrew() { h.lease.RenewNow() }

// ReadRoster returns what the processes of a store define.
func ReadRoster(ctx context.Context, s store.Store) (journal.Roster, error) {
	stored, err := s.Definitions(ctx)
	if err != nil {
		return nil, Unavailable(ctx, err)
	}
	return journal.ReadRoster(stored)
}

func (h *Host) readRoster(ctx context.Context) (journal.Roster, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	began := time.Now()
	roster, err := ReadRoster(ctx, h.Store)
	if err == nil {
		h.lastRoster.Store(&datedRoster{Roster: roster, readAt: began})
	}
	return roster, err
}

// readRosterForAll gives one roster to all who have asked.
func (h *Host) readRosterForAll(ctx context.Context, askers []struct{}) ([]journal.Roster, error) {
	roster, err := h.readRoster(ctx)
	return slices.Repeat([]journal.Roster{roster}, len(askers)), err
}

// locateNeeds finds out whether another process can do the run's stranded work.
func (a *runActor) locateNeeds() {
	a.host.rosters.Add(struct{}{}, expectAnswer(a, func(roster journal.Roster, err error) {
		if a.mustRetry(err, nil) || a.state != working {
			return
		}
		for _, need := range a.run.Locate(roster) {
			a.host.config.Trouble.Report(trouble.Fault{Kind: trouble.WorkGivenUp, Subject: need.String()})
		}
	}))
}

// LeavesToPeer reports that this process should not claim a root, since it could do nothing for it and another can.
func (h *Host) LeavesToPeer(ctx context.Context, root store.Head) (bool, error) {
	needs := journal.ReadNeeds(root)
	wasLetGoStranded := len(needs) > 0 && root.Owner == uuid.Nil && root.Status == store.Running
	if !wasLetGoStranded || hasItemToRead(root) {
		return false, nil
	}
	roster, err := h.recentRoster(ctx)
	if err != nil {
		return false, err
	}
	// A need that nobody can meet any more is work for any process, which ends it in an error.
	isWorkForThisProcess := func(need journal.Need) bool {
		return h.config.Catalog.Meets(root.Name, need) || !roster.Meets(root.Name, need)
	}
	return !slices.ContainsFunc(needs, isWorkForThisProcess), nil
}

func (h *Host) recentRoster(ctx context.Context) (journal.Roster, error) {
	if last := h.lastRoster.Load(); last != nil && time.Since(last.readAt) < rosterAge {
		return last.Roster, nil
	}
	return h.readRoster(ctx)
}

// hasItemToRead reports that a root's inbox holds a signal, or a message whose turn can start.
func hasItemToRead(root store.Head) bool {
	execution := journal.ReadExecution(root.Execution)
	isBetweenTurns := execution == nil || execution.Phase == journal.PhaseFailed
	return root.Signals > root.SignalsRead || (isBetweenTurns && root.Messages > root.Turn)
}
