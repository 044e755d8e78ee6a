package cli

import (
	"context"
	"errors"
	"os/user"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/cli/internal/screen"
)

// decisionFlags are those of every command that decides something for a run.
type decisionFlags struct {
	request, by, reason string
	detach              bool
}

func (f *decisionFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.by, "by", "", "`WHO` decides, for the journal (default: the user of this process)")
	cmd.Flags().StringVar(&f.reason, "reason", "", "the `TEXT` that says why, for the journal")
	cmd.Flags().BoolVar(&f.detach, "detach", false, "only store the decision, and leave the run to another process")
}

func (f *decisionFlags) options() []legion.DecisionOption {
	by := f.by
	if me, err := user.Current(); by == "" && err == nil {
		by = me.Username
	}
	return []legion.DecisionOption{legion.By(by), legion.Because(f.reason)}
}

// decide stores a decision on a request.
type decide func(rt *legion.Runtime, ctx context.Context, id, request string, options ...legion.DecisionOption) error

// settles makes cmd settle a request of a kind, with the decision that prepare makes of its arguments.
func (p *program) settles(cmd *cobra.Command, kind agent.WaitKind, prepare func(*call, found, []string) (decide, error)) *cobra.Command {
	var f decisionFlags
	f.addTo(cmd)
	cmd.Flags().StringVar(&f.request, "request", "", "the `ID` of the request (asked for at a terminal)")
	cmd.ValidArgsFunction = p.completeID(legion.Waiting)
	return p.does(cmd, func(c *call, args []string) error {
		asker, err := c.find(args[0])
		if err != nil {
			return err
		}
		decision, err := prepare(c, asker, args)
		if err != nil {
			return err
		}
		return c.settle(asker, kind, decision, f)
	})
}

func (p *program) approveCommand() *cobra.Command {
	return p.settles(&cobra.Command{Use: "approve ID", Short: "Let a call that needs approval run", Args: takes("ID")},
		agent.WaitApproval, func(*call, found, []string) (decide, error) { return (*legion.Runtime).Approve, nil })
}

func (p *program) denyCommand() *cobra.Command {
	return p.settles(&cobra.Command{Use: "deny ID", Short: "Refuse a call that needs approval; the model is told why", Args: takes("ID"), SuggestFor: []string{"reject"}},
		agent.WaitApproval, func(*call, found, []string) (decide, error) { return (*legion.Runtime).Deny, nil })
}

func (p *program) answerCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "answer ID TEXT", Short: "Answer an agent's question",
		Long: "Answer an agent's question. A TEXT of - is read from stdin.", Args: takes("ID", "TEXT")}
	return p.settles(cmd, agent.WaitQuestion, func(c *call, asker found, args []string) (decide, error) {
		answer, err := c.argumentOrStdin(args[1], asker.Limits().MessageBytes)
		if err == nil && strings.TrimSpace(answer) == "" {
			err = usagef("the answer is empty")
		}
		return func(rt *legion.Runtime, ctx context.Context, id, request string, options ...legion.DecisionOption) error {
			return rt.Answer(ctx, id, request, answer, options...)
		}, err
	})
}

func (c *call) settle(asker found, kind agent.WaitKind, decision decide, f decisionFlags) error {
	root, err := asker.root(c.ctx)
	if err != nil {
		return err
	}
	// The messages that wait behind a sub-agent's request are its root's.
	asker.Queued = root.Queued
	named := f.request != ""
	if !named {
		if f.request, err = c.askForRequest(asker, kind); err != nil {
			return err
		}
	}
	// A request that is not open for this decision gets its refusal without the agent, and so without an API key.
	i := slices.IndexFunc(root.Pending, func(p agent.Pending) bool { return p.ID == f.request && p.Kind == kind })
	open := i >= 0
	if open && named {
		if err := c.review(root, root.Pending[i]); err != nil {
			return err
		}
	}
	if f.detach || !open {
		if err := decision(root.Runtime, c.ctx, root.AgentID, f.request, append(f.options(), legion.Detach())...); err != nil {
			return err
		}
		return c.decided(root.AgentID, f.request, true)
	}
	d, err := c.driveStored(root)
	if err != nil {
		return problemf(problemOf(err).code, "%w\nNothing is stored. With --detach the decision is stored here, for another process to carry on.", err)
	}
	if err := decision(d.rt, d.wait, root.AgentID, f.request, f.options()...); err != nil {
		return err
	}
	reply, err := d.rt.Wait(d.wait, root.AgentID, openTurn(root.State))
	if root.Conversation.Execution == nil && len(root.Queued) == 0 && (err == nil || errors.Is(err, legion.ErrCancelled)) {
		// The call outlived its turn, so there is no reply to come.
		return errors.Join(c.decided(root.AgentID, f.request, false), d.afterwards())
	}
	return d.finish(reply, err)
}

// review shows a request that --request has named. A message that is queued behind it may have come
// since the command was printed, and may take the request back, so a person must then confirm an approval.
func (c *call) review(root found, request agent.Pending) error {
	queued := len(root.Queued) > 0
	if queued && c.cmd.Name() == "approve" && screen.IsTerminal(c.cmd.InOrStdin()) {
		_, err := c.choose(root, []agent.Pending{request})
		return err
	}
	if queued || !c.json {
		printQueued(c.err, root.Queued)
		printRequest(c.err, root.AgentID, request)
	}
	return nil
}

// openTurn returns the turn that is open, or else about to start, or else the last.
func openTurn(s legion.State) int64 {
	if s.Conversation.Execution == nil && len(s.Queued) > 0 {
		return s.Queued[0].Turn
	}
	return s.Turn
}

func (c *call) askForRequest(asker found, kind agent.WaitKind) (string, error) {
	requests := slices.DeleteFunc(slices.Clone(asker.Pending), func(p agent.Pending) bool { return p.Kind != kind })
	next := c.nextCommands(legion.Reply{AgentID: asker.AgentID, Pending: asker.Pending})
	switch {
	case len(requests) == 0:
		return "", problemf(exitNothing, "%s is %s, and has no open request of kind %s", asker.AgentID, asker.Status, kind).then(next...)
	case !screen.IsTerminal(c.cmd.InOrStdin()):
		return "", usagef("--request is required when stdin is not a terminal; `%s` prints each request", c.commandLine("show", asker.AgentID)).then(next...)
	}
	return c.choose(asker, requests)
}

// decided prints a decision that brought no reply.
func (c *call) decided(id, request string, detached bool) error {
	words := "The decision on %s is stored."
	if detached {
		words += " Another process will carry the run on: a server that defines the agent, or its `resume` command."
	}
	return result(c, struct {
		AgentID  string `json:"agent_id"`
		Request  string `json:"request,omitempty"`
		Decision string `json:"decision"`
		Detached bool   `json:"detached"`
	}{id, request, c.cmd.Name(), detached}, words, id)
}
