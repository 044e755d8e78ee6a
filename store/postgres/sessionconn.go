package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"
)

// dial connects as the pool would, but outside it.
func dial(ctx context.Context, pool *pgxpool.Config, notified pgconn.NotificationHandler) (*pgx.Conn, error) {
	config := pool.ConnConfig.Copy()
	if pool.BeforeConnect != nil {
		if err := pool.BeforeConnect(ctx, config); err != nil {
			return nil, err
		}
	}
	config.OnNotification = notified
	// The application's handler may send a cancel request, which does not end a wait for notices.
	config.BuildContextWatcherHandler = func(c *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.DeadlineContextWatcherHandler{Conn: c.Conn()}
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err == nil && pool.AfterConnect != nil {
		if err := pool.AfterConnect(ctx, conn); err != nil {
			hangUp(pool, conn)
			return nil, err
		}
	}
	return conn, err
}

// hangUp closes a connection without waiting for a server that may never answer.
func hangUp(pool *pgxpool.Config, conn *pgx.Conn) {
	if pool.BeforeClose != nil {
		pool.BeforeClose(conn)
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockGrace)
	defer cancel()
	conn.Close(ctx)
	conn.PgConn().Conn().Close()
}

var errSessionClosed = errors.New("the session is closed")

// sessionConn is one of a session's own connections, which is outside the pool so that a busy pool
// cannot delay it. It connects when it is needed, and runs one statement at a time.
type sessionConn struct {
	db     *database
	config *pgxpool.Config
	// life ends when the session closes.
	life context.Context
	// inUse guards conn. Unlike a mutex, it can be waited for with a context.
	inUse *semaphore.Weighted
	conn  *pgx.Conn
}

func newSessionConn(life context.Context, db *database) *sessionConn {
	return &sessionConn{db: db, config: db.pool.Config(), life: life, inUse: semaphore.NewWeighted(1)}
}

// run runs a statement, unless the session closes first.
func (c *sessionConn) run(ctx context.Context, st statement) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	if err := c.inUse.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.inUse.Release(1)
	if c.life.Err() != nil {
		return errSessionClosed
	}
	return c.send(ctx, st)
}

// runAgainIfCut runs a statement that is safe to repeat, and tries once more if it fails, since
// the connection may have broken while it was idle. build is called for each try.
func (c *sessionConn) runAgainIfCut(ctx context.Context, build func() statement) error {
	err := c.run(ctx, build())
	if err != nil && ctx.Err() == nil {
		err = c.run(ctx, build())
	}
	return err
}

func (c *sessionConn) send(ctx context.Context, st statement) (err error) {
	if c.conn == nil {
		if c.conn, err = dial(ctx, c.config, nil); err != nil {
			return err
		}
	}
	st.sql = c.db.qualify(st.sql)
	if err = st.run(ctx, c.conn); err != nil {
		c.drop()
	}
	return err
}

func (c *sessionConn) drop() {
	if c.conn != nil {
		hangUp(c.config, c.conn)
		c.conn = nil
	}
}

// close calls last, if it is set, and hangs up. It must come after the end of
// life, which interrupts any statement that is running.
func (c *sessionConn) close(last func() error) error {
	_ = c.inUse.Acquire(context.Background(), 1) // It fails only when its context ends.
	defer c.inUse.Release(1)
	defer c.drop()
	if last == nil {
		return nil
	}
	return last()
}
