package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// database is where one contender works. It is read here directly, so that no
// contender is taken at its word.
type database struct {
	*sql.DB
	contender contender
	// address is a URL, or the path of a SQLite file.
	address string
	audit   audit
}

// audit has the queries that count what a contender has stored.
type audit struct {
	// finished counts the turns that have ended.
	finished string
	// waiting counts the turns that wait for a person.
	waiting string
	// steps counts the rows that are long enough to hold a step's result.
	steps string
}

func openDatabase(ctx context.Context, c contender, address string) (*database, error) {
	driver := "pgx"
	if c.Kind == kindSQLite {
		driver = "sqlite"
	}
	db, err := sql.Open(driver, address)
	if err != nil {
		return nil, err
	}
	if c.Kind != kindSQLite {
		if err := requireDurable(ctx, db); err != nil {
			return nil, errors.Join(err, db.Close())
		}
	}
	return &database{DB: db, contender: c, address: address, audit: c.audit()}, nil
}

func (db *database) count(ctx context.Context, query string) (n int, err error) {
	err = db.QueryRowContext(ctx, query).Scan(&n)
	return n, err
}

// expect fails unless the database holds exactly this many ended turns and steps.
func (db *database) expect(ctx context.Context, finished, steps int) error {
	gotFinished, err := db.count(ctx, db.audit.finished)
	if err != nil {
		return err
	}
	gotSteps, err := db.count(ctx, db.audit.steps)
	if err == nil && (gotFinished != finished || gotSteps != steps) {
		err = fmt.Errorf("the database holds %d ended turns and %d steps, but should hold %d and %d",
			gotFinished, gotSteps, finished, steps)
	}
	return err
}

// await returns once a query counts n.
func (db *database) await(ctx context.Context, query string, n int) error {
	for {
		got, err := db.count(ctx, query)
		if err != nil || got == n {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// size returns the bytes of all tables, with their TOAST and indexes.
func (db *database) size(ctx context.Context) (int, error) {
	return db.count(ctx, `SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables`)
}
