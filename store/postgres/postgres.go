// Package postgres stores agents in PostgreSQL 14 or later. Any number of
// processes can share one database, directly or through a transaction pooler.
//
// Because the store can live in the application's own database, a [Tool] can
// change that database exactly once, and [Store.Tx] can send a message as part
// of the application's transaction.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/legion-go/legion/store"
)

// Store is a [store.Store] in PostgreSQL.
type Store struct {
	appPool *pgxpool.Pool   // set by New
	config  *pgxpool.Config // nil only if New was given no pool
	schema  string

	mu     sync.Mutex // guards opens and pool
	opens  int
	pool   *pgxpool.Pool
	opened atomic.Pointer[database]
}

var _ store.Store = (*Store)(nil)

// database is an open store.
type database struct {
	pool *pgxpool.Pool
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
func New(pool *pgxpool.Pool, options ...Option) *Store {
	s := &Store{appPool: pool}
	if pool != nil {
		s.config = pool.Config()
	}
	return s.with(options)
}

// FromURL returns a store with a pool of its own, which connects at Open.
// The url is any that [pgxpool.ParseConfig] accepts, if it is clear where its password ends.
// No error shows the password.
func FromURL(url string, options ...Option) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// In a malformed URL any part may be the password, and err quotes parts.
		return nil, errInvalidURL
	}
	if err := misreading(config.ConnConfig); err != nil {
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

// String names the server, the database and any chosen schema.
func (s *Store) String() string {
	if s.config == nil || misreading(s.config.ConnConfig) != nil {
		return "postgres"
	}
	c := s.config.ConnConfig
	name := "postgres://" + net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port))) + "/" + c.Database
	if s.schema != "" {
		name += fmt.Sprintf(" (schema %q)", s.schema)
	}
	return name
}

// Open implements [store.Store]. A schema that is up to date needs no right to change it.
func (s *Store) Open(ctx context.Context, options store.OpenOptions) error {
	pool, err := s.retainPool(ctx)
	if err != nil {
		return fmt.Errorf("open %s: %w", s, err)
	}
	ns, err := prepare(ctx, pool, s.schema, options)
	if err == nil {
		err = s.logUnsafeSettings(ctx, pool, options.Logger)
	}
	if err != nil {
		err = withoutPassword(s.config.ConnConfig, err)
		return errors.Join(fmt.Errorf("open %s: %w", s, err), s.Close())
	}
	s.opened.Store(&database{pool: pool, namespace: ns})
	return nil
}

// retainPool counts one more user of the pool, and makes it for the first.
func (s *Store) retainPool(ctx context.Context) (pool *pgxpool.Pool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.config == nil:
		return nil, errors.New("postgres.New was given a nil pool")
	case s.opens > 0:
		// The pool is there already.
	case s.appPool != nil:
		s.pool = s.appPool
	default:
		if s.pool, err = pgxpool.NewWithConfig(ctx, s.config.Copy()); err != nil {
			return nil, err
		}
	}
	s.opens++
	return s.pool, nil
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
	if s.appPool != nil {
		return nil
	}
	return closePool(s.pool)
}

// closeTimeout bounds the wait for a tool that ignores its context, or a server that does not answer.
const closeTimeout = 3 * time.Second

func closePool(pool *pgxpool.Pool) error {
	closed := make(chan struct{})
	go func() {
		pool.Close()
		close(closed)
	}()
	select {
	case <-closed:
		return nil
	case <-time.After(closeTimeout):
		return errors.New("some PostgreSQL connections are still in use, and will close when their work ends")
	}
}

func (s *Store) database() (*database, error) {
	if db := s.opened.Load(); db != nil {
		return db, nil
	}
	return nil, fmt.Errorf("%s is not open: start a runtime with it first", s)
}

// run runs a statement on a connection from the pool.
func (s *Store) run(ctx context.Context, st statement) error {
	db, err := s.database()
	if err != nil {
		return err
	}
	st.sql = db.qualify(st.sql)
	return st.runOnPool(ctx, db.pool)
}
