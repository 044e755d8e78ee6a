package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/legion-go/legion"
)

func (p *program) cancelCommand() *cobra.Command {
	var f decisionFlags
	cmd := &cobra.Command{
		Use:   "cancel ID",
		Short: "End the open turn, with its sub-agents and background tasks",
		Args:  takes("ID"), SuggestFor: []string{"stop", "kill", "abort"}, ValidArgsFunction: p.completeID(""),
	}
	f.addTo(cmd)
	return p.does(cmd, func(c *call, args []string) error { return c.cancel(args[0], f) })
}

func (c *call) cancel(id string, f decisionFlags) error {
	root, err := c.find(id)
	if err != nil {
		return err
	}
	var d *driver
	if !f.detach && root.ParentAgentID == nil && root.Status != legion.Idle && c.defines(root.State.Agent) {
		// A missing API key must not keep anyone from stopping a run.
		if d, err = c.driveStored(root); err != nil {
			c.aside("The agent cannot run here: %v", err)
		}
	}
	if d == nil {
		if err := root.Cancel(c.ctx, id, append(f.options(), legion.Detach())...); err != nil {
			return err
		}
		return c.decided(id, "", true)
	}
	if err := d.rt.Cancel(d.wait, id, f.options()...); err != nil {
		return err
	}
	reply, err := d.rt.Wait(d.wait, id, openTurn(root.State))
	d.flush(0)
	words := "Cancelled turn %d of %s."
	switch {
	case errors.Is(err, legion.ErrClosed):
		return c.decided(id, "", true)
	case err == nil:
		words = "Turn %d of %s had already ended. Its background tasks, if any, are cancelled."
	case !errors.Is(err, legion.ErrCancelled):
		return err
	}
	return errors.Join(result(c, struct {
		AgentID  string `json:"agent_id"`
		Turn     int64  `json:"turn"`
		Decision string `json:"decision"`
		Detached bool   `json:"detached"`
	}{id, reply.Turn, "cancel", false}, words, reply.Turn, id), d.afterwards())
}
