package actors

import (
	"context"

	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/internal/trouble"
	"github.com/legion-go/legion/store"
)

// mostStallsRead bounds the roots, and the deliveries, that one round of the watchdog looks at.
const mostStallsRead = 500

// watchForStalls reports, once in each lease, the work that no live process defines enough to take up.
// Nothing else would, since a process asks the store only for the agents and channels that it has.
func (h *Host) watchForStalls(ctx context.Context) {
	for pace.Sleep(ctx, h.config.Lease) {
		if err := h.reportStalls(ctx); err != nil {
			h.StoreFailed(ctx, "look for stalled work", err)
		}
	}
}

func (h *Host) reportStalls(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	roster, err := h.readRoster(ctx)
	if err != nil {
		return err
	}
	if err := h.reportStalledRuns(ctx, roster); err != nil {
		return err
	}
	unsendable := store.DeliveryFilter{Open: true, ExceptChannels: roster.Channels(), Limit: mostStallsRead}
	deliveries, err := h.Store.Deliveries(ctx, unsendable)
	for _, d := range deliveries {
		// A command that is about to exit may have the channel, and be sending this one.
		if d.Status != store.DeliveryStarted || h.Now().Sub(d.StartedAt) > h.config.Lease {
			stalled := trouble.Fault{Kind: trouble.DeliveryStalled, AgentID: d.AgentID, Subject: d.Channel}
			h.config.Trouble.Report(stalled)
		}
	}
	return err
}

func (h *Host) reportStalledRuns(ctx context.Context, roster journal.Roster) error {
	heads, err := h.Store.List(ctx, store.Filter{Due: true, Unowned: true, Limit: mostStallsRead})
	for _, head := range heads {
		if head.Name != journal.ScheduleName && !roster.Runs(head.Name) {
			h.config.Trouble.Report(trouble.Fault{Kind: trouble.RunStalled, AgentID: head.ID, Subject: head.Name})
		}
	}
	return err
}
