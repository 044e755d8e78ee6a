package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/cli/internal/screen"
	"github.com/legion-go/legion/internal/duration"
)

func (p *program) usageCommand() *cobra.Command {
	var filter legion.UsageFilter
	var by, since string
	cmd := &cobra.Command{
		Use:        "usage",
		Short:      "Show what tenants, agents or models have spent",
		Args:       takes(),
		SuggestFor: []string{"cost", "spend", "bill"},
	}
	cmd.Flags().StringVar(&by, "by", "tenant", "what a row stands for: the `GROUP` tenant, agent or model")
	cmd.Flags().StringVar(&since, "since", "24h", "look back by this `AGE`, such as 12h or 7d")
	cmd.Flags().StringVar(&filter.Tenant, "tenant", "", "only what the tenant with this `NAME` has spent")
	completeWith(cmd, "by", "tenant", "agent", "model")
	return p.withAction(cmd, func(c *command, _ []string) (err error) {
		filter.By = legion.UsageGroup(by)
		filter.Since, err = duration.Parse(since)
		if err != nil || filter.Since <= 0 {
			return usagef("--since is %.40q, but needs an age above zero, such as 7d or 12h", since)
		}
		if cmd.Flags().Changed("tenant") && filter.Tenant == "" {
			return usagef("--tenant is empty: name one, or leave it out for all")
		}
		s, err := c.open()
		if err != nil {
			return err
		}
		report, err := s.Usage(c.ctx, filter)
		if err != nil {
			return err
		}
		if len(report.Items) == 0 {
			c.sayNone("model calls of the last "+since, s)
		}
		if c.json {
			printJSON(c, report)
		} else if len(report.Items) > 0 {
			c.printSpending(report)
		}
		return nil
	})
}

func (c *command) printSpending(report legion.UsageReport) {
	header := []string{strings.ToUpper(string(report.By)), "CALLS", "INPUT", "OUTPUT", "COST"}
	hasBudgets := slices.ContainsFunc(report.Items, func(s legion.Spending) bool { return s.Budget != nil })
	if hasBudgets {
		header = append(header, "BUDGET")
	}
	var rows [][]screen.Cell
	add := func(name screen.Cell, s legion.Spending) {
		row := []screen.Cell{
			name,
			{Text: humanize.Comma(s.ModelCalls)},
			{Text: humanize.Comma(s.InputTokens)},
			{Text: humanize.Comma(s.OutputTokens)},
			{Text: costOf(s)},
		}
		if hasBudgets {
			row = append(row, budgetCell(s.Budget))
		}
		rows = append(rows, row)
	}
	for _, s := range report.Items {
		add(screen.Cell{Text: cmp.Or(s.Name, "(none)")}, s)
	}
	if len(report.Items) > 1 {
		add(screen.Cell{Text: "(all)", Style: screen.Bold}, report.Total)
	}
	c.out.Table(header, rows)
}

func costOf(s legion.Spending) string {
	known := cost(agent.Usage{CostUSD: &s.KnownCostUSD})
	switch {
	case s.CostUSD != nil:
		return known
	case s.KnownCostUSD > 0:
		return "at least " + known
	default:
		return "unknown"
	}
}

func budgetCell(b *legion.Budget) screen.Cell {
	if b == nil {
		return screen.Cell{}
	}
	limit := fmt.Sprintf("%s in %s", cost(agent.Usage{CostUSD: &b.USD}), b.Window)
	if b.SpentUntil.IsZero() {
		return screen.Cell{Text: limit}
	}
	return screen.Cell{Text: limit + ", spent until " + b.SpentUntil.Local().Format(time.DateTime), Style: screen.Red}
}
