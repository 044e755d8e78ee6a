package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/memory"
)

// site is a runtime with no agents on one of the configured stores.
type site struct {
	*legion.Runtime
	// store is the configured one or, if that has no database yet, an empty stand-in.
	store store.Store
	// label names the configured store.
	label string
	// absent reports the stand-in.
	absent bool
}

// sayNone explains an empty list. A store that is not there is likely the wrong one, so even a script is told.
func (c *call) sayNone(what string, s site) {
	if s.absent {
		c.err.Line("No %s found in %s.", what, s.label)
	} else if !c.json {
		c.aside("No %s found in %s.", what, s.label)
	}
}

// stores returns the configuration's own store, then those that recovery sweeps.
func stores(config legion.Config) []store.Store {
	if config.Recovery == nil {
		return []store.Store{config.Store}
	}
	return append([]store.Store{config.Store}, config.Recovery.Stores...)
}

// start starts a runtime that lasts until the command is over.
func (c *call) start(config legion.Config) (*legion.Runtime, error) {
	rt, err := legion.Start(c.ctx, config)
	if err == nil {
		c.atEnd(rt.Close)
	}
	return rt, err
}

// open returns the site of the configuration's own store.
func (c *call) open() (site, error) {
	config, err := c.base()
	if err != nil {
		return site{}, err
	}
	return c.openStore(config, config.Store)
}

// openStore neither creates nor migrates a database. With an empty stand-in for
// one that does not exist, ids and arguments get the answers that they would get there.
func (c *call) openStore(config legion.Config, st store.Store) (s site, err error) {
	config.Store, config.Recovery, config.OnDemand, config.SkipMigrate = st, nil, true, true
	if config.Logger == nil {
		config.Logger = slog.New(slog.NewTextHandler(c.err, &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	s.label = st.String()
	s.Runtime, err = c.start(config)
	if schema := new(store.SchemaError); errors.As(err, &schema) && schema.Found == 0 {
		config.Store, s.label, s.absent = memory.New(), s.label+", which is not set up yet", true
		s.Runtime, err = c.start(config)
	}
	s.store = config.Store
	return s, err
}

// found is a stored agent, and where it is.
type found struct {
	site
	legion.State
}

// find looks for an agent in the configuration's own store, then in those that recovery sweeps.
func (c *call) find(id string) (found, error) {
	return locate(c, func(s site) (found, error) {
		state, err := s.Show(c.ctx, id)
		return found{s, state}, err
	})
}

// locate tries each store until look does not fail with [legion.ErrNotFound].
func locate[T any](c *call, look func(site) (T, error)) (none T, err error) {
	config, err := c.base()
	if err != nil {
		return none, err
	}
	var missing, unreachable error
	for i, st := range stores(config) {
		s, err := c.openStore(config, st)
		if err != nil && i == 0 {
			return none, err
		} else if err != nil {
			unreachable = errors.Join(unreachable, err)
			continue
		}
		result, err := look(s)
		if !errors.Is(err, legion.ErrNotFound) {
			return result, err
		}
		if i == 0 {
			missing = problemf(exitNotFound, "%w (%s)", err, s.label).then(c.commandLine("ls", ""))
		}
	}
	if unreachable != nil {
		return none, problemf(exitFailed, "%w, and another store cannot be searched: %w", missing, unreachable)
	}
	return none, missing
}

// root returns the root that an agent belongs to, which may be itself.
func (f found) root(ctx context.Context) (root found, err error) {
	for root = f; root.ParentAgentID != nil && err == nil; {
		root.State, err = f.Show(ctx, *root.ParentAgentID)
	}
	return root, err
}

// noticeDead reports whether it found that a registered process has died. Until
// some process does, the runs of one that was killed read as owned. It changes no
// agent, and a store that refuses it, as for a user who may only read, is left as it is.
func (s site) noticeDead(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	host, _ := os.Hostname() // Only a label.
	session, err := s.store.Join(ctx, store.Process{ID: uuid.New(), Host: host, PID: os.Getpid(), Lease: 5 * time.Second})
	if err != nil {
		return false
	}
	defer session.Close(context.WithoutCancel(ctx))
	dead, _ := session.Reap(ctx)
	return len(dead) > 0
}

// interrupted reports that a root has work to do, and that nobody is doing it or is due to.
func interrupted(s legion.Summary) bool {
	return s.Status == legion.Running && s.ParentAgentID == nil && s.Owner == "" && s.WakeAt.IsZero()
}
