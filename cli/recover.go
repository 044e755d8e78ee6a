package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/legion-go/legion"
)

func (p *program) recoverCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "recover {ID | --all}",
		Short: "Finish an interrupted run and print its reply",
		Long: "Finish a run that is marked running and that no live process owns, from its last step.\n" +
			"Finished model and tool calls do not run again.",
		Args: func(cmd *cobra.Command, args []string) error {
			if all == (len(args) > 0) {
				return errors.New("give either an ID or --all")
			} else if all {
				return nil
			}
			return takes("ID")(cmd, args)
		},
		ValidArgsFunction: p.completeID(legion.Running),
	}
	cmd.Flags().BoolVar(&all, "all", false, "finish every interrupted run")
	return p.does(cmd, func(c *call, args []string) error {
		if all {
			return c.recoverAll()
		}
		return c.carryOn(args[0], (*legion.Runtime).Recover)
	})
}

func (p *program) resumeCommand() *cobra.Command {
	return p.does(&cobra.Command{
		Use:   "resume ID",
		Short: "Continue any open turn, a failed one too",
		Args:  takes("ID"), SuggestFor: []string{"continue", "retry"}, ValidArgsFunction: p.completeID(""),
	}, func(c *call, args []string) error { return c.carryOn(args[0], (*legion.Runtime).Resume) })
}

func (c *call) carryOn(id string, verb func(*legion.Runtime, context.Context, string) (legion.Reply, error)) error {
	f, err := c.find(id)
	if err != nil {
		return err
	}
	// Asked without the agent, a runtime gives every other refusal first, and those need no API key.
	if _, err := verb(f.Runtime, c.ctx, id); !errors.Is(err, legion.ErrUndefined) {
		return c.refused(f, err)
	}
	d, err := c.driveStored(f)
	if err != nil {
		return err
	}
	return d.finish(verb(d.rt, d.wait, id))
}

// refused adds to a refusal the commands that suit the state of the run.
func (c *call) refused(f found, err error) error {
	switch {
	case errors.Is(err, legion.ErrAlreadyRunning):
		return problemOf(err).then(c.commandLine("tail", f.AgentID), c.commandLine("cancel", f.AgentID))
	case errors.Is(err, legion.ErrNotRecoverable) && f.ParentAgentID == nil && f.Status != legion.Running:
		return problemOf(err).then(c.nextCommands(legion.Reply{AgentID: f.AgentID, Status: f.Status, Pending: f.Pending})...)
	}
	return err
}
