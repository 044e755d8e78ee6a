package cli

import (
	"iter"
	"time"

	"github.com/spf13/cobra"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/cli/internal/progress"
	"github.com/legion-go/legion/cli/internal/screen"
	"github.com/legion-go/legion/event"
)

func (p *program) tailCommand() *cobra.Command {
	var after int64
	var noFollow bool
	cmd := &cobra.Command{
		Use:               "tail ID",
		Short:             "Print a journal, and follow it until interrupted or its workflow ends",
		Args:              takes("ID"),
		SuggestFor:        []string{"logs", "log", "events", "watch"},
		ValidArgsFunction: p.completeID(""),
	}
	cmd.Flags().Int64Var(&after, "after", 0, "start after the entry with the number `SEQ`")
	cmd.Flags().BoolVar(&noFollow, "no-follow", false, "stop at the end of the journal")
	return p.withAction(cmd, func(c *command, args []string) error {
		id := args[0]
		s, err := locate(c, func(s openedStore) (openedStore, error) {
			_, err := s.Journal(c.ctx, id, after, 1)
			return s, err
		})
		if err != nil {
			return err
		}
		summary, err := s.Lookup(c.ctx, id)
		if err != nil {
			return err
		}
		narrator := progress.Narrator{OfWorkflow: summary.Workflow}
		// Nothing follows the end of a workflow.
		if noFollow || summary.Outcome != "" {
			return c.printEvents(narrator, c.journal(s, id, after))
		}
		return c.printEvents(narrator, s.Events(c.ctx, id, after))
	})
}

// journal yields the entries that an agent has now.
func (c *command) journal(s openedStore, id string, after int64) iter.Seq2[legion.Event, error] {
	return pages(func(string) (page legion.Page[legion.Event], err error) {
		page.Items, err = s.Journal(c.ctx, id, after, 0)
		if len(page.Items) > 0 {
			after = page.Items[len(page.Items)-1].Seq
			page.Next = "more" // Any text will do, since after is the cursor.
		}
		return page, err
	})
}

func (c *command) printEvents(narrator progress.Narrator, events iter.Seq2[legion.Event, error]) error {
	for e, err := range events {
		switch {
		case c.ctx.Err() != nil, c.out.Err() != nil:
			return nil
		case err != nil:
			return err
		case c.json:
			_, _ = c.out.Write(screen.JSON(e))
		case e.Seq > 0:
			at := c.out.Paint(screen.Dim, e.Time.Local().Format(time.TimeOnly))
			for _, note := range narrator.All(e) {
				c.out.Line("%4d %s %s", e.Seq, at, note.Format(c.out, 200))
			}
		}
		if narrator.OfWorkflow && e.Type == new(event.TurnEnded).Type() {
			return nil
		}
	}
	return nil
}
