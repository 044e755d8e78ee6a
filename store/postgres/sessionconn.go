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

// line is one of a session's own connections. It is made when it is needed, and
// runs one statement at a time.
type line struct {
	db     *database
	config *pgxpool.Config
	// life ends when the session closes.
	life context.Context
	turn *semaphore.Weighted
	conn *pgx.Conn
}

func newLine(life context.Context, db *database) *line {
	return &line{db: db, config: db.pool.Config(), life: life, turn: semaphore.NewWeighted(1)}
}

// run runs a statement, unless the session closes first.
func (l *line) run(ctx context.Context, st statement) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()
	if err := l.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.turn.Release(1)
	if l.life.Err() != nil {
		return errSessionClosed
	}
	return l.send(ctx, st)
}

// runAgainIfCut is run for a statement that is safe to repeat. A connection that
// broke while it was idle is then no reason to fail. build is called for each try.
func (l *line) runAgainIfCut(ctx context.Context, build func() statement) error {
	err := l.run(ctx, build())
	if err != nil && ctx.Err() == nil {
		err = l.run(ctx, build())
	}
	return err
}

func (l *line) send(ctx context.Context, st statement) (err error) {
	if l.conn == nil {
		if l.conn, err = dial(ctx, l.config, nil); err != nil {
			return err
		}
	}
	st.sql = l.db.qualify(st.sql)
	if err = st.run(ctx, l.conn); err != nil {
		l.drop()
	}
	return err
}

func (l *line) drop() {
	if l.conn != nil {
		hangUp(l.config, l.conn)
		l.conn = nil
	}
}

// close calls last, if it is set, and hangs up. It must come after the end of
// life, which interrupts any statement that is running.
func (l *line) close(last func() error) error {
	_ = l.turn.Acquire(context.Background(), 1) // It fails only when its context ends.
	defer l.turn.Release(1)
	defer l.drop()
	if last == nil {
		return nil
	}
	return last()
}
