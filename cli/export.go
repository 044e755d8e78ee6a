package cli

import (
	"bufio"
	"cmp"
	"io"

	"github.com/spf13/cobra"

	"github.com/legion-go/legion/cli/internal/screen"
)

func (p *program) exportCommand() *cobra.Command {
	var f selectorFlags
	cmd := &cobra.Command{
		Use:   "export " + selectorUsage,
		Short: "Write all the data of a tenant, a user or a label to stdout, as JSON Lines",
		Long: "Write all the data of a tenant, a user or a label to stdout, as JSON Lines: conversations,\n" +
			`workflows, sub-agents, unread messages, deliveries and schedules. The last line is of the kind "end".`,
		Example: "  " + p.Name + " export --tenant acme --user ann > ann.jsonl",
		Args:    takes(),
	}
	f.add(cmd)
	return p.withAction(cmd, func(c *command, _ []string) error { return c.export(f) })
}

func (c *command) export(f selectorFlags) error {
	selector, opened, err := c.openSelected(f)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(c.out)
	for _, s := range opened {
		if s.absent {
			c.sayNone("conversations", s)
		}
		err := s.Export(c.ctx, selector, visibleLines{out})
		c.printed = c.printed || err == nil || out.Buffered() > 0
		if err := cmp.Or(err, out.Flush()); err != nil && !screen.ReaderLeft(err) {
			return err
		}
	}
	return nil
}

// visibleLines takes whole lines of JSON, and spells out what could control a terminal.
type visibleLines struct{ io.Writer }

func (v visibleLines) Write(line []byte) (int, error) {
	_, err := v.Writer.Write(screen.Escape(line))
	return len(line), err
}
