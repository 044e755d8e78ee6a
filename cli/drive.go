package cli

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/cli/internal/progress"
)

// driver is a runtime that carries one run on for a one-shot command.
type driver struct {
	*call
	rt *legion.Runtime
	// id is the root's.
	id string
	// wait outlasts an interrupt, since a step in flight may still end the turn. Closing rt ends such a wait.
	wait context.Context
	// live is nil unless stderr is a terminal.
	live *progress.Live
	// events is rung by every event, and ran set by the first: this process runs the agent.
	events chan struct{}
	ran    atomic.Bool
}

// newDriver starts an on-demand runtime.
func (c *call) newDriver(config legion.Config) (d *driver, err error) {
	if err := c.addLogger(&config, quiet); err != nil {
		return nil, err
	}
	if err := c.addTelemetry(&config); err != nil {
		return nil, err
	}
	d = &driver{call: c, wait: context.WithoutCancel(c.ctx), events: make(chan struct{}, 1)}
	if c.err.Terminal {
		// A reply that goes to a pipe may reach this terminal that way.
		d.live = progress.Start(c.err, c.out.Terminal && !c.json)
		c.atEnd(func() error { d.live.Close(); return nil })
	}
	apps := config.OnEvent
	config.OnDemand, config.OnEvent = true, func(e legion.Event) {
		if d.observe(e); apps != nil {
			apps(e)
		}
	}
	d.rt, err = c.start(config)
	return d, err
}

func (d *driver) observe(e legion.Event) {
	d.ran.Store(true)
	if d.live != nil {
		d.live.Add(e)
	}
	select {
	case d.events <- struct{}{}:
	default:
	}
}

// driveStored starts a driver for a stored root, with only its agent, on the store that holds it.
func (c *call) driveStored(root found) (*driver, error) {
	if !c.defines(root.State.Agent) {
		return nil, c.errUndefined(root.Summary)
	}
	config, err := c.source.Build(c.ctx, root.State.Agent)
	if err != nil {
		return nil, err
	}
	config.Store, config.SkipMigrate = root.store, true
	if config.Recovery != nil {
		limits := *config.Recovery
		limits.Stores, config.Recovery = nil, &limits
	}
	d, err := c.newDriver(config)
	if err != nil {
		return nil, err
	}
	if d.live != nil {
		// Without these entries, progress names a call by its number.
		recent, _ := root.Journal(c.ctx, root.AgentID, max(root.Seq-1000, 0), 1000)
		d.live.Recall(root.AgentID, recent)
	}
	d.follow(root.AgentID)
	return d, nil
}

// follow names the run, and from then on answers an interrupt with a graceful shutdown.
func (d *driver) follow(id string) {
	d.id = id
	d.closeOnInterrupt(d.rt, d.commandLine("recover", id))
}

// closeOnInterrupt shuts rt down when the command's context ends. carryOn is the command that takes its work up again.
func (c *call) closeOnInterrupt(rt *legion.Runtime, carryOn string) {
	c.onInterrupt(func() {
		c.aside("\nStopping once the steps in flight have finished. Interrupt again to exit now.\nNothing is cancelled: `%s` carries on.", carryOn)
		_ = rt.Close() // The command's own Close gets the same error.
	})
}

// rest waits for what this process would otherwise cut short by exiting, namely
// background tasks and the turns of queued messages, and returns the root's state.
func (d *driver) rest() (legion.State, error) {
	for told := false; ; {
		state, err := d.rt.Show(d.ctx, d.id)
		// A post that comes as the run is let go leaves it with no owner for a moment, but due.
		due := !state.WakeAt.IsZero() && !state.WakeAt.After(state.UpdatedAt)
		if err != nil || !d.ran.Load() || (state.Owner == "" && !due) {
			return state, err
		}
		// Letting the run go makes no event, and nor does another process's part in it.
		pause := 50 * time.Millisecond
		switch {
		case len(state.Tasks) > 0:
			if pause = time.Second; !told {
				d.aside("Waiting for the background task %s.", state.Tasks[0].Tool)
			}
			told = true
		case state.Conversation.Execution != nil, due:
			_, _ = d.rt.Wait(d.wait, d.id, 0) // The state says what became of it.
		}
		select {
		case <-d.events:
		case <-time.After(pause):
		case <-d.ctx.Done():
		}
	}
}
