package effect

import (
	"time"

	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/internal/trouble"
)

// Go cannot stop a goroutine. So an effect that ignores its context goes on, and all that can be done is to say so.

// cleanUpTime is how long an effect may take to return once it is cancelled. It allows for a command's grace.
const cleanUpTime = 10 * time.Second

func (h *Handle) setRunning(running bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.running = running
}

// interrupt cancels the effect's context, and reports the effect if it does not return.
func (h *Handle) interrupt() {
	h.cancel()
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.running {
		time.AfterFunc(cleanUpTime, h.reportOverrun)
	}
}

// reportOverrun reports, once, an effect that is still running although it should have returned.
func (h *Handle) reportOverrun() {
	h.mu.Lock()
	isNews := h.running && !h.overran
	h.overran = h.overran || isNews
	h.mu.Unlock()
	if isNews {
		h.host.Trouble.Report(trouble.Fault{Kind: trouble.ContextIgnored, AgentID: h.rootID, Subject: h.describe()})
	}
}

// describe names the code that the effect runs.
func (h *Handle) describe() string {
	switch e := h.effect.(type) {
	case *step.Generate:
		return "the model " + e.Model.Name
	case *step.RunTool:
		return "the tool " + e.Tool.Name
	case *step.AskReconciler:
		return "the reconciler of " + e.Tool.Name
	case *step.AskHook:
		return e.Hook.Describe() + " of " + e.Turn.Agent
	default:
		return "a snippet"
	}
}
