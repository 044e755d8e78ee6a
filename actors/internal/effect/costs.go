package effect

import (
	"github.com/legion-go/legion/internal/slot"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

// costs is the part of a [Set] that follows model calls from their end until what they cost is committed.
type costs struct {
	// estimates are what calls have used that left no token counts, and that is in no write yet.
	estimates []store.Use
	// ended are the reservations of the calls that have ended since the last write was made.
	ended []*reservation
	// inWrite are those of the write that is not yet committed.
	inWrite []*reservation
}

// addFinished takes an effect whose result the run is given. A model call that failed in the middle of its text,
// with no token counts, is counted by its size.
func (c *costs) addFinished(h *Handle, result *step.Result) {
	failedMidway := result.Err != nil && !result.Interrupted && h.streamedBytes.Load() > 0
	if failedMidway && step.ClassOf(result.Err).Usage.Total() == 0 {
		c.addEstimate(h)
	}
	c.addReservation(h)
}

// addStopped takes an effect that the run no longer wants. A model call is counted by its size.
// Otherwise one could read each reply as it streams, cancel just before its end, and never reach a limit.
func (c *costs) addStopped(h *Handle) {
	c.addEstimate(h)
	c.addReservation(h)
}

func (c *costs) addEstimate(h *Handle) {
	if call, isModel := h.effect.(*step.Generate); isModel && h.wasSent.Load() {
		c.estimates = append(c.estimates, call.UsesIfCutShort(int(h.streamedBytes.Load()))...)
	}
}

func (c *costs) addReservation(h *Handle) {
	if h.reservation != nil {
		c.ended = append(c.ended, h.reservation)
	}
}

// takeForWrite returns the estimates, which the next write must store.
func (c *costs) takeForWrite() []store.Use {
	estimates := c.estimates
	*c = costs{inWrite: append(c.inWrite, c.ended...)}
	return estimates
}

func (c *costs) committed() {
	endAll(c.inWrite, (*slot.Budget).Settle)
	c.inWrite = nil
}

// dropUnwritten gives up all that is in no write yet.
func (c *costs) dropUnwritten() {
	endAll(c.ended, (*slot.Budget).Forget)
	*c = costs{inWrite: c.inWrite}
}

func (c *costs) dropAll() {
	c.dropUnwritten()
	endAll(c.inWrite, (*slot.Budget).Forget)
	c.inWrite = nil
}

func endAll(reservations []*reservation, release func(*slot.Budget, slot.Reserved)) {
	for _, r := range reservations {
		r.end(release)
	}
}
