// Package postgres stores agents in PostgreSQL 14 or later. Any number of
// processes can share one database, directly or through a transaction pooler.
//
// Because the store can live in the application's own database, a [Tool] can
// change that database exactly once, and [Store.Tx] can send a message as part
// of the application's transaction.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/internal/faults"
)

// Store is a [store.Store] in PostgreSQL.
type Store struct {
	appPool *pgxpool.Pool   // set by New
	config  *pgxpool.Config // nil only if New was given no pool
	schema  string

	mu          sync.Mutex // guards opens and connections
	opens       int
	connections *connections
	opened      atomic.Pointer[database]

	slow slowItems
}

var _ store.Store = (*Store)(nil)

// database is an open store.
type database struct {
	*connections
	namespace
}

// Option changes how a [Store] is set up.
type Option func(*Store)

// Schema keeps Legion's tables in the named schema, which is created if it is
// missing. The name is used exactly as given. By default, and for an empty name,
// the schema is the one on the search path that has the tables, or else the first.
func Schema(name string) Option { return func(s *Store) { s.schema = name } }

// New returns a store on the application's pool, which it never closes. Each
// runtime also makes up to three connections of its own, with the pool's settings.
//
// A pool with several hosts needs target_session_attrs=primary and a connect_timeout to follow a failover.
// When the server is found to have restarted or failed over, the store resets the pool.
func New(pool *pgxpool.Pool, options ...Option) *Store {
	s := &Store{appPool: pool}
	if pool != nil {
		s.config = pool.Config()
	}
	return s.with(options)
}

// FromURL returns a store with a pool of its own, which connects at Open.
// The url is any that [pgxpool.ParseConfig] accepts, if it is clear where its password ends, and may also have
// libpq's options. If it has several hosts, the store uses whichever is the primary. No error shows the password.
func FromURL(url string, options ...Option) (*Store, error) {
	if inQuotes.MatchString(url) {
		return nil, errQuotedURL
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// In a malformed URL any part may be the password, and err quotes parts.
		return nil, errInvalidURL
	}
	if err := misreading(config.ConnConfig); err != nil {
		return nil, err
	}
	if err := applyClientOptions(config.ConnConfig); err != nil {
		return nil, err
	}
	return (&Store{config: config}).with(options), nil
}

func (s *Store) with(options []Option) *Store {
	for _, apply := range options {
		apply(s)
	}
	return s
}

// String names the hosts, the database and any chosen schema.
func (s *Store) String() string {
	if s.config == nil || misreading(s.config.ConnConfig) != nil {
		return "postgres"
	}
	c := s.config.ConnConfig
	name := "postgres://" + strings.Join(hostsOf(c), ",") + "/" + c.Database
	if s.schema != "" {
		name += fmt.Sprintf(" (schema %q)", s.schema)
	}
	return name
}

// Open implements [store.Store]. A schema that is up to date needs no right to change it.
func (s *Store) Open(ctx context.Context, options store.OpenOptions) error {
	log := cmp.Or(options.Logger, slog.Default()).With("store", s.String())
	conns, err := s.retainConnections(ctx, faults.To(options, s.String()))
	if err != nil {
		return fmt.Errorf("open %s: %w", s, err)
	}
	s.logPoolRisks(log)
	db := &database{connections: conns}
	err = conns.use(ctx, false, func(w *watch) (err error) {
		db.namespace, err = prepare(w.ctx, w.conn, s.schema, options)
		return err
	})
	if err == nil {
		err = s.logRisks(ctx, db, log)
	}
	if err != nil {
		err = withoutPassword(s.config.ConnConfig, explainOption(err))
		return errors.Join(fmt.Errorf("open %s: %w", s, err), s.Close())
	}
	s.opened.Store(db)
	return nil
}

// retainConnections counts one more user of the connections, and sets them up for the first.
func (s *Store) retainConnections(ctx context.Context, report faults.Report) (_ *connections, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.config == nil {
		return nil, errors.New("postgres.New was given a nil pool")
	}
	if s.opens == 0 {
		if s.connections, err = newConnections(ctx, s.appPool, s.config, report); err != nil {
			return nil, err
		}
	}
	s.opens++
	return s.connections, nil
}

// Close implements [store.Store].
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opens == 0 {
		return nil
	}
	s.opens--
	if s.opens > 0 {
		return nil
	}
	s.opened.Store(nil)
	return s.connections.close()
}

func (s *Store) database() (*database, error) {
	if db := s.opened.Load(); db != nil {
		return db, nil
	}
	return nil, fmt.Errorf("%s is not open: start a runtime with it first", s)
}

// run runs a statement that is not a batch. If the server's timeouts end it, it gets the time that the call has left.
func (s *Store) run(ctx context.Context, st statement) error {
	db, err := s.database()
	if err != nil {
		return err
	}
	err = db.run(ctx, st)
	if !timedOut(err) || ctx.Err() != nil {
		return err
	}
	if st.forgetRows != nil {
		st.forgetRows()
	}
	st.limit = timeLeft(ctx)
	return db.run(ctx, st)
}

// run runs a statement on a connection from the pool.
func (db *database) run(ctx context.Context, st statement) error {
	return db.use(ctx, st.writes, func(w *watch) error { return db.runOn(w, st) })
}

// runOn runs a statement on the connection of w.
func (db *database) runOn(w *watch, st statement) error {
	st.sql = db.qualify(st.sql)
	hadLargeRow := false
	st.onLargeRow = func() { hadLargeRow = true }
	err := db.confirmIfWarned(w, st.run(w.ctx, w.conn))
	if hadLargeRow {
		dropReadBuffer(w.ctx, w.conn)
	}
	return err
}
