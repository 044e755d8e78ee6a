package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/cli/internal/screen"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/store"
)

// recovered is what became of one run in recover --all.
type recovered struct {
	outcome
	Outcome string `json:"outcome"`
}

func (c *call) recoverAll() error {
	config, own, err := c.sweepConfig()
	if err != nil {
		return err
	}
	if err := c.addLogger(&config, verbose); err != nil {
		return err
	}
	if err := c.addTelemetry(&config); err != nil {
		return err
	}
	rt, err := c.start(config)
	if err != nil {
		return err
	}
	c.closeOnInterrupt(rt, c.commandLine("recover", "", "--all"))
	// Recovery's log lines are the progress, unless they go elsewhere.
	settings, _ := c.source.Log() // addLogger has checked them.
	logged := c.Config == nil && settings.File == "" && config.Logger.Enabled(c.ctx, slog.LevelInfo)
	runs := []recovered{}
	err = rt.RecoverAll(context.WithoutCancel(c.ctx), func(reply legion.Reply, err error) {
		if runs = append(runs, c.recoveredOf(reply, err)); !logged {
			c.err.Line("[%d] %s: %s", len(runs), reply.AgentID, runs[len(runs)-1].Outcome)
		}
	})
	c.printRecovered(runs, err == nil, own)
	if errors.Is(err, legion.ErrClosed) {
		return problemf(exitFailed, "interrupted: no run is cancelled").then(c.commandLine("recover", "", "--all"))
	}
	return cmp.Or(err, c.judge(runs))
}

// sweepConfig has the stores that exist, and only the agents that have a run marked running there.
// It also returns the site of the configuration's own store.
func (c *call) sweepConfig() (config legion.Config, own site, err error) {
	if config, err = c.base(); err != nil {
		return config, own, err
	}
	all := stores(config)
	var needed []string
	for i, st := range all {
		names, s, err := c.runningAgents(config, st)
		if i == 0 {
			own = s
		}
		if err == nil {
			all[i], needed = s.store, append(needed, names...)
		} else if i == 0 {
			return config, own, err
		} // The sweep reports another store's failure, and goes on without it.
	}
	if slices.Sort(needed); len(needed) > 0 {
		if config, err = c.source.Build(c.ctx, slices.Compact(needed)...); err != nil {
			return config, own, err
		}
	}
	limits := *cmp.Or(config.Recovery, &recovery.Config{})
	config.Store, limits.Stores = all[0], all[1:]
	config.Recovery, config.OnDemand, config.SkipMigrate = &limits, true, true
	return config, own, nil
}

func (c *call) runningAgents(config legion.Config, st store.Store) (names []string, s site, err error) {
	if s, err = c.openStore(config, st); err != nil {
		return nil, s, err
	}
	for _, name := range c.source.AgentNames() {
		page, err := s.List(c.ctx, legion.Filter{Status: legion.Running, Agent: name, Limit: 1})
		if err != nil {
			return nil, s, err
		}
		if len(page.Items) > 0 {
			names = append(names, name)
		}
	}
	return names, s, nil
}

func (c *call) recoveredOf(reply legion.Reply, err error) recovered {
	r := recovered{outcome: outcome{Reply: reply, Next: c.nextCommands(reply)}}
	switch {
	case err == nil && reply.Status == legion.Waiting:
		r.Outcome = "waiting"
	case err == nil:
		r.Outcome, r.ExitCode = "finished", exitCodeOf(reply)
	case errors.Is(err, legion.ErrCancelled):
		r.Outcome = "cancelled"
	case errors.Is(err, legion.ErrUndefined):
		r.Outcome, r.Error, r.Next, r.ExitCode = "undefined", "this program does not define its agent", nil, exitUndefined
	case errors.Is(err, legion.ErrDeferred):
		r.Outcome, r.ExitCode = "deferred", exitFailed
	case errors.Is(err, legion.ErrFailed):
		r.Outcome, r.ExitCode = "failed", exitFailed
	default:
		r.Outcome, r.Error, r.ExitCode = "interrupted", err.Error(), exitFailed
	}
	return r
}

func (c *call) printRecovered(runs []recovered, complete bool, own site) {
	switch {
	case len(runs) == 0 && !complete:
	case c.json:
		if printJSON(c, runs); len(runs) == 0 {
			c.sayNone("runs", own)
		}
	case len(runs) == 0:
		c.out.Line("No run is interrupted in %s.", own.label)
	default:
		var rows [][]screen.Cell
		for _, r := range runs {
			detail := screen.Line(cmp.Or(r.Error, r.Text), 70)
			if r.Truncated {
				detail = "(cut off) " + detail
			}
			if r.Outcome == "waiting" {
				detail = fmt.Sprintf("%s: %s", r.Pending[0].Kind, c.commandLine("show", r.AgentID))
			}
			rows = append(rows, []screen.Cell{{Text: r.AgentID}, statusCell(r.Outcome), {Text: detail}})
		}
		c.out.Table([]string{"ID", "OUTCOME", "DETAIL"}, rows)
	}
}

// judge returns an error if a run failed, or had to be left.
func (c *call) judge(runs []recovered) error {
	codes := map[int]int{}
	var next []string
	for _, r := range runs {
		if codes[r.ExitCode]++; r.ExitCode == exitFailed && next == nil && len(r.Next) > 0 {
			next = r.Next[:1]
		}
	}
	switch of := screen.Count(len(runs), "run"); {
	case codes[exitFailed] > 0:
		return problemf(exitFailed, "%d of %s did not finish", codes[exitFailed], of).then(next...)
	case codes[exitUndefined] > 0:
		c.err.Line("Left %d of %s, whose agents this program does not define. %s", codes[exitUndefined], of, c.knownAgents())
		c.err.Line("%s", pointToPackage)
	}
	if codes[exitTruncated] > 0 {
		return problemf(exitTruncated, "in %s, %s", screen.Count(codes[exitTruncated], "run"), cutOff)
	}
	return nil
}
