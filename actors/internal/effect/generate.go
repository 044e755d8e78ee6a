package effect

import (
	"context"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/slot"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/internal/text"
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

// reserveBudget returns nil if the call may be made. Only then does it begin, for traces and for its provider's limit.
func (h *Handle) reserveBudget(e *step.Generate) error {
	err := h.reservation.reserve(func() (slot.Room, error) { return h.host.Budgets.RoomFor(h.ctx, e) })
	h.pass.leaveBudget()
	if err == nil {
		h.begin()
	}
	return err
}
