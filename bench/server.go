package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/legion-go/legion/test/support/pgtest"
)

// server is the PostgreSQL that all contenders share.
type server struct {
	url   url.URL
	admin *sql.DB
	// cluster is nil if the server is the user's.
	cluster *pgtest.Cluster
}

func startServer(ctx context.Context) (s *server, err error) {
	s = &server{}
	address := os.Getenv(pgtest.Variable)
	if address == "" {
		if s.cluster, err = pgtest.Launch(); err != nil {
			return nil, err
		}
		address = s.cluster.URL()
	}
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(u.Scheme, "postgres") {
		return nil, fmt.Errorf("%s must be a postgres:// URL", pgtest.Variable)
	}
	s.url = *u
	s.admin, err = sql.Open("pgx", address)
	if err == nil {
		err = requireDurable(ctx, s.admin)
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *server) close() (err error) {
	if s.admin != nil {
		err = s.admin.Close()
	}
	if s.cluster != nil {
		err = errors.Join(err, s.cluster.Close())
	}
	return err
}

func requireDurable(ctx context.Context, db *sql.DB) error {
	for _, name := range []string{"fsync", "synchronous_commit"} {
		var value string
		if err := db.QueryRowContext(ctx, `SELECT current_setting($1)`, name).Scan(&value); err != nil {
			return err
		}
		if value != "on" {
			return fmt.Errorf("%s is %s: turn it on, or unset %s", name, value, pgtest.Variable)
		}
	}
	return nil
}

// withDatabase gives use an empty database for c, and then removes it.
func withDatabase[T any](
	ctx context.Context, s *server, c contender, use func(*database) (T, error),
) (result T, err error) {
	create := s.createDatabase
	if c.Kind == kindSQLite {
		create = createFile
	}
	address, remove, err := create(ctx)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, remove()) }()
	db, err := openDatabase(ctx, c, address)
	if err != nil {
		return result, err
	}
	defer db.Close()
	return use(db)
}

func (s *server) createDatabase(ctx context.Context) (address string, remove func() error, err error) {
	name := "legion_bench_" + strings.ToLower(rand.Text())
	u := s.url
	u.Path = "/" + name
	_, err = s.admin.ExecContext(ctx, "CREATE DATABASE "+name+" TEMPLATE template0")
	return u.String(), func() error {
		_, err := s.admin.ExecContext(context.WithoutCancel(ctx), "DROP DATABASE "+name+" WITH (FORCE)")
		return err
	}, err
}

func createFile(context.Context) (address string, remove func() error, err error) {
	dir, err := os.MkdirTemp("", "legion-bench-")
	return filepath.Join(dir, "legion.db"), func() error { return os.RemoveAll(dir) }, err
}
