package cli

import (
	"context"
	"iter"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/cli/internal/screen"
)

// The kinds of running root that no process owns, as statuses of their own.
const (
	statusInterrupted = "interrupted"
	statusDeferred    = "deferred"
	statusQueued      = "queued"
)

// listed is an agent as ls prints it.
type listed struct {
	legion.Summary
	Interrupted bool `json:"interrupted"`
}

func (p *program) lsCommand() *cobra.Command {
	var filter legion.Filter
	var status string
	var limit uint
	statuses := []string{"idle", "running", "waiting", "failed", statusInterrupted, statusDeferred, statusQueued}
	cmd := &cobra.Command{
		Use:        "ls",
		Short:      "List agents, newest first",
		Args:       takes(),
		SuggestFor: []string{"list", "ps", "status"},
	}
	cmd.Flags().StringVar(&status, "status", "",
		"only those whose `STATUS` is idle, running, waiting, failed, interrupted, deferred or queued")
	cmd.Flags().StringVar(&filter.Agent, "agent", "", "only those of the agent with this `NAME`")
	cmd.Flags().StringVar(&filter.Search, "search", "", "only those whose id contains `TEXT`")
	cmd.Flags().BoolVar(&filter.Asking, "asking", false,
		"only those with an open approval, question or call in doubt, the longest waiting first")
	cmd.Flags().BoolVar(&filter.Stalled, "stalled", false, "only those that have work to do, and no process doing it")
	cmd.Flags().BoolVar(&filter.SubAgents, "sub-agents", false, "list sub-agents too")
	cmd.Flags().StringVar(&filter.Root, "root", "", "list the sub-agents of the root with this `ID`")
	addLimit(cmd, &limit)
	completeWith(cmd, "status", statuses...)
	return p.withAction(cmd, func(c *command, _ []string) error {
		if status != "" && !slices.Contains(statuses, status) {
			return usagef("--status %.40q is not one of %q%s", status, statuses, suggest(status, statuses))
		}
		if filter.Asking {
			filter.Order = legion.LongestWaitingFirst
		}
		return c.ls(filter, status, limit)
	})
}

func (c *command) ls(filter legion.Filter, status string, limit uint) error {
	s, err := c.open()
	if err != nil {
		return err
	}
	if filter.Root != "" {
		if _, err := s.Lookup(c.ctx, filter.Root); err != nil {
			return err
		}
	}
	if err := s.reapIfAnyOwned(c.ctx); err != nil {
		return err
	}
	agents, more, err := take(c, limit, s.agents(c.ctx, filter, status))
	if err != nil {
		return err
	}
	if len(agents) == 0 {
		c.sayNone("agents", s)
	}
	if c.json {
		printJSON(c, agents)
	} else if len(agents) > 0 {
		c.printAgents(agents, more)
	}
	return nil
}

// agents yields those that match the filter and, unless that is empty, have the status.
func (s openedStore) agents(ctx context.Context, filter legion.Filter, status string) iter.Seq2[listed, error] {
	// The store does not know these statuses. It lists the stalled agents, among which they are found here.
	derived := status == statusInterrupted || status == statusDeferred || status == statusQueued
	if derived {
		filter.Stalled = true
	} else {
		filter.Status = legion.Status(status)
	}
	const pageSize = 500
	filter.Limit = pageSize
	all := pages(func(cursor string) (legion.Page[legion.Summary], error) {
		filter.Cursor = cursor
		return s.List(ctx, filter)
	})
	return func(yield func(listed, error) bool) {
		for a, err := range all {
			if err == nil && derived && statusOf(a) != status {
				continue
			}
			if !yield(listed{Summary: a, Interrupted: interrupted(a)}, err) {
				return
			}
		}
	}
}

// reapIfAnyOwned looks for dead processes if any root may have an owner.
func (s openedStore) reapIfAnyOwned(ctx context.Context) error {
	page, err := s.List(ctx, legion.Filter{Status: legion.Running, Limit: largestPage})
	if page.Next != "" || slices.ContainsFunc(page.Items, func(a legion.Summary) bool { return a.Owner != "" }) {
		s.reapDead(ctx)
	}
	return err
}

func (c *command) printAgents(agents []listed, more bool) {
	var rows [][]screen.Cell
	for _, a := range agents {
		rows = append(rows, []screen.Cell{
			{Text: a.AgentID},
			{Text: a.Agent},
			statusCell(statusOf(a.Summary)),
			{Text: strconv.FormatInt(a.Turn, 10)},
			{Text: humanize.Comma(a.Usage.Total())},
			{Text: cost(a.Usage)},
			{Text: humanize.Time(a.UpdatedAt)},
			{Text: noteOn(a.Summary)},
		})
	}
	c.out.Table([]string{"ID", "AGENT", "STATUS", "TURNS", "TOKENS", "COST", "UPDATED", "NOTE"}, rows)
	c.sayMore(more)
	if slices.ContainsFunc(agents, func(a listed) bool { return a.Interrupted }) {
		c.hint("`%s` finishes the interrupted runs.", c.commandLine("recover", "", "--all"))
	}
}

func statusOf(a legion.Summary) string {
	switch a.Unowned {
	case legion.UnownedInterrupted:
		return statusInterrupted
	case legion.UnownedDeferred:
		return statusDeferred
	case legion.UnownedQueued:
		return statusQueued
	}
	return string(a.Status)
}

// stalledWidth has room for the whole reason, whose end names what is missing.
const stalledWidth = 200

func noteOn(a legion.Summary) string {
	switch {
	case a.Stalled != "" && a.Status != legion.Running:
		return screen.Line(a.Stalled, stalledWidth)
	case a.Stalled != "" && a.LastError != nil:
		return screen.Line(*a.LastError, stalledWidth)
	case a.LastError != nil && a.Status != legion.Idle:
		return screen.Line(*a.LastError, 50)
	case a.Stalled != "" && !interrupted(a):
		return screen.Line(a.Stalled, stalledWidth)
	case a.InDoubt > 0:
		return screen.Count(a.InDoubt, "call") + " in doubt" + queuedBehind(a)
	case a.Requests > 0:
		return screen.Count(a.Requests, "request") + queuedBehind(a)
	case a.ParentAgentID != nil:
		return "sub-agent of " + *a.ParentAgentID
	case a.Owner == "" && !a.WakeAt.IsZero():
		return "due " + humanize.Time(a.WakeAt)
	}
	return ""
}

// queuedBehind tells of the messages that wait behind a request, since one may take it back.
func queuedBehind(a legion.Summary) string {
	if a.Unread == 0 {
		return ""
	}
	return ", " + screen.Count(int(a.Unread), "message") + " queued"
}

func statusCell(status string) screen.Cell {
	switch status {
	case "failed", statusInterrupted, "unknown_after_send":
		return screen.Cell{Text: status, Style: screen.Red}
	case "waiting", statusDeferred, statusQueued, "undefined", "pending":
		return screen.Cell{Text: status, Style: screen.Yellow}
	case "running", "finished", "sent":
		return screen.Cell{Text: status, Style: screen.Green}
	}
	return screen.Cell{Text: status}
}
