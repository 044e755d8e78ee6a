package legion

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/panics"
	"github.com/legion-go/legion/internal/step"
)

// LateAgent is an agent that cannot be defined yet, because something that it needs,
// such as an MCP server, is not up. Until it is defined, a message to it gets
// [ErrNotReady], and its runs are left for another process.
type LateAgent struct {
	Name string
	// Define waits until it can return the agent. It is called once, in the
	// background, and must return when ctx ends. An error is final, and is logged.
	Define func(ctx context.Context) (*agent.Agent, error)
}

// defineLate starts to wait for each late agent, and returns the function that stops that.
func (rt *Runtime) defineLate() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var waiting sync.WaitGroup
	for _, late := range rt.settings.LateAgents {
		waiting.Go(func() {
			err := panics.Try(func() error { return rt.define(ctx, late) })
			switch {
			case err == nil:
				rt.settings.Logger.Info("agent is now served", "agent", late.Name)
			case ctx.Err() == nil:
				rt.settings.Logger.Error("agent cannot be served", "agent", late.Name, "error", err)
			}
		})
	}
	return func() {
		cancel()
		waiting.Wait()
	}
}

func (rt *Runtime) define(ctx context.Context, late LateAgent) error {
	a, err := late.Define(ctx)
	if err != nil {
		return err
	}
	if a == nil || a.Name != late.Name {
		return errors.New("its function Define returned no agent of that name")
	}
	catalog, err := step.Compile([]*agent.Agent{a}, rt.settings.agentSetting)
	if err != nil {
		return err
	}
	rt.settings.catalog.Add(catalog)
	if host := rt.ownStore().host.Load(); host != nil {
		host.CatalogGrew()
	}
	rt.logUnstated(a)
	return nil
}

func (s *settings) isLate(name string) bool {
	return slices.ContainsFunc(s.LateAgents, func(late LateAgent) bool { return late.Name == name })
}

func (s *settings) checkLateAgents() (errs []error) {
	taken := map[string]bool{}
	for _, late := range s.LateAgents {
		err := step.CheckName(late.Name)
		nameInUse := taken[late.Name] || s.catalog.Lookup(late.Name) != nil
		if late.Define == nil || nameInUse {
			err = errors.New("it needs a function Define, and a name that no other agent has")
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("late agent %q: %w", late.Name, err))
		}
		taken[late.Name] = true
	}
	return errs
}
