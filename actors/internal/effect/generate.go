package effect

import (
	"context"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/store"
)

// generate makes a model call.
func (h *Handle) generate(e *step.Generate) (response agent.Response, err error) {
	if h.reservation != nil {
		if err := h.reserveBudget(e); err != nil {
			return response, err
		}
	}
	request := e.Request
	measure := h.host.Telemetry.BeginModelCall(e)
	if e.Purpose == step.ForReply && !e.Unstreamed {
		writer := h.host.NewText(e.AgentID, e.Seq)
		defer writer.Close()
		request.OnText = func(piece string) {
			measure.Text()
			h.streamedBytes.Add(int64(len(piece)))
			writer.Add(text.Valid(piece))
		}
	}
	h.wasSent.Store(true)
	err = h.withTimeout(h.ctx, e.Timeout, e.Timeout, func(ctx context.Context) (err error) {
		response, err = e.Model.Generate(ctx, request)
		return err
	})
	cutShort := err != nil && h.ctx.Err() != nil
	if !cutShort {
		measure.End(response.Usage, err)
	}
	return response, err
}

// reserveBudget returns once the call may be made, or with the reason why it may not.
func (h *Handle) reserveBudget(e *step.Generate) error {
	ask := func() (Room, error) { return h.host.RoomFor(h.ctx, e) }
	if isReserved, err := h.reservation.try(ask); isReserved || err != nil {
		return err
	}
	// While the call waits for its own tenant, it must not keep other tenants from its slots.
	return h.withoutSlots(func() error { return h.reservation.wait(h.ctx, ask) })
}

// usesIfStopped estimates what the effect has used, if it is a model call whose result the run does not want.
// Otherwise one could read each reply as it streams, cancel just before its end, and never reach a limit.
func (h *Handle) usesIfStopped() []store.Use {
	call, isModel := h.effect.(*step.Generate)
	if !isModel || !h.wasSent.Load() {
		return nil
	}
	return call.UsesIfCutShort(int(h.streamedBytes.Load()))
}

// usesIfBrokenOff does the same for a model call that failed in the middle of its text, with no token counts.
func (h *Handle) usesIfBrokenOff(result *step.Result) []store.Use {
	failedMidway := result.Err != nil && !result.Interrupted && h.streamedBytes.Load() > 0
	if !failedMidway || step.ClassOf(result.Err).Usage.Total() > 0 {
		return nil
	}
	return h.usesIfStopped()
}
