package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
)

type kind string

const (
	kindLegion kind = "legion"
	kindSQLite kind = "sqlite"
	// kindWorkflow is Legion with a workflow in place of an agent.
	kindWorkflow kind = "workflow"
	kindDBOS     kind = "dbos"
	kindFloor    kind = "floor"
	// kindPlain is a loop on OpenAI's SDK that stores nothing. It runs only the long turn.
	kindPlain kind = "plain"
)

var kinds = []kind{kindLegion, kindSQLite, kindWorkflow, kindDBOS, kindFloor}

type contender struct {
	Kind kind `json:"contender"`
	// Pool is the size of DBOS's connection pool.
	Pool int `json:"pool,omitempty"`
}

func (c contender) name() string {
	switch c.Kind {
	case kindLegion:
		return "Legion"
	case kindSQLite:
		return "Legion on SQLite"
	case kindWorkflow:
		return "Legion, a workflow"
	case kindDBOS:
		return fmt.Sprintf("DBOS, pool %d", c.Pool)
	case kindPlain:
		return "the plain loop"
	default:
		return "the floor"
	}
}

func (c contender) audit() audit {
	switch c.Kind {
	case kindDBOS:
		return dbosAudit
	case kindFloor:
		return floorAudit
	default:
		return legionAudit("true")
	}
}

// engine is a contender that has started, and has begun any recovery.
type engine interface {
	// turn runs turn n of the workload, and returns once its end is committed.
	turn(ctx context.Context, n int) error
	close() error
}

// waiter is an engine whose runs can wait for a person.
type waiter interface {
	// wait starts a run that takes one model step and then waits.
	wait(ctx context.Context, n int) error
}

func startEngine(ctx context.Context, c contender, address string, w *workload) (engine, error) {
	switch c.Kind {
	case kindDBOS:
		return startDBOS(ctx, address, c.Pool, w)
	case kindWorkflow:
		return startWorkflows(ctx, address, w)
	case kindFloor:
		return startFloor(ctx, address, w)
	default:
		return startLegion(ctx, c.Kind, address, w)
	}
}

// withEngine runs use on db's contender. Then it checks, by the workload's
// counters and in the database, that every turn that began did all its steps.
func withEngine(ctx context.Context, db *database, w *workload, use func(engine) error) error {
	e, err := startEngine(ctx, db.contender, db.address, w)
	if err != nil {
		return err
	}
	if err := errors.Join(use(e), e.close()); err != nil {
		return err
	}
	return errors.Join(w.check(), db.expect(ctx, w.begun(), w.begun()*w.steps))
}

var quiet = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
