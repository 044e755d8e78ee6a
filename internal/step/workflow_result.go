package step

import (
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/panics"
)

// A call of a workflow that took effect must end with a result that the code can read. An error would have the
// workflow end without that call's compensation, and a result that does not fit would hold it for good.

// hasLostItsResult reports that c took effect, but would end with an error, as when its result is too large.
func (c *call) hasLostItsResult(e event.CallEnded) bool {
	return e.Outcome == event.CallDone && e.Error != "" && !c.isReadOnly && !c.isUndo
}

// askForResult leaves such a call to a person. given, if set, is a result that the code could not read.
func (r *Run) askForResult(c *call, failure string, given *event.GivenResult) {
	r.startWait(c, event.WaitStarted{
		Kind:   agent.WaitInDoubt,
		Known:  agent.KnownDone,
		Reason: errorText(failure),
		Given:  given,
	})
	r.warnOfDoubt(c, "it took effect, but its result cannot be used")
}

// takeGivenResult ends c with a result from a person or another system.
// That of a workflow's call is kept in a wait until the code has been replayed, and can say whether it fits.
func (r *Run) takeGivenResult(c *call, given *event.GivenResult) {
	ended := r.success(agent.Output{Value: given.Value})
	ended.Posted = given.Posted
	if !c.isOfWorkflow() || c.isUndo || ended.Error != "" {
		r.endWithResult(c, ended)
		return
	}
	r.stop(c)
	if c.awaitsCode() {
		r.startWait(c, event.WaitStarted{Kind: agent.WaitResult, Given: given})
		return
	}
	isAskedAlready := c.inDoubt() && c.wait.Given == given
	if err := panics.Try(func() error { return c.own.fits(given.Value) }); err == nil {
		r.end(c, ended)
	} else if !isAskedAlready {
		r.askForResult(c, "the result does not fit the type that the workflow reads it as: "+err.Error(), given)
	}
}

// givenResult returns the result that c's wait keeps, or nil.
func (c *call) givenResult() *event.GivenResult {
	if c.wait == nil {
		return nil
	}
	return c.wait.Given
}

// hasUncheckedResult reports that c waits only for its workflow to be replayed.
func (c *call) hasUncheckedResult() bool { return c.wait != nil && c.wait.OnlyKeepsResult() }
