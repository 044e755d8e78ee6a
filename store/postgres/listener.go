package postgres

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/legion-go/legion/store"
)

const (
	// noticeBuffer bounds the notices that a session has not read.
	noticeBuffer = 4096
	// redialPause leaves room for several tries within lockGrace.
	redialPause = 40 * time.Millisecond
	dialTimeout = 5 * time.Second
)

// listener keeps the connection that holds a process's lock and hears its notices.
type listener struct {
	db      *database
	config  *pgxpool.Config
	process store.Process
	notices chan store.Notice
}

// startListener returns a listener that runs until life ends, or nil behind a
// pooler, where a lock or a LISTEN would stay on some other client's connection.
func startListener(ctx, life context.Context, tasks *sync.WaitGroup, db *database, p store.Process) (*listener, error) {
	l := &listener{db, db.pool.Config(), p, make(chan store.Notice, noticeBuffer)}
	conn, err := l.connect(ctx)
	if conn == nil {
		return nil, err
	}
	tasks.Go(func() { l.run(life, conn) })
	return l, nil
}

// connect returns neither a connection nor an error behind a pooler.
func (l *listener) connect(ctx context.Context) (*pgx.Conn, error) {
	conn, err := dial(ctx, l.config, l.receive)
	if err != nil {
		return nil, err
	}
	traits, err := traitsOf(ctx, conn)
	if err == nil && traits.direct {
		// The lock is shared, because the server may not know yet that our last connection is gone.
		sql := l.db.qualify(`SELECT pg_advisory_lock_shared({schema}.legion_v2_lock_key('process', '` + l.process.ID.String() + `'))`)
		if _, err = conn.Exec(ctx, sql+`; LISTEN `+l.db.channel); err == nil {
			return conn, nil
		}
	}
	hangUp(l.config, conn)
	return nil, err
}

func (l *listener) run(life context.Context, conn *pgx.Conn) {
	for {
		l.listen(life, conn.PgConn())
		hangUp(l.config, conn)
		if conn = l.reconnect(life); conn == nil {
			return
		}
		l.deliver(store.Notice{Kind: store.NoticeGap})
	}
}

// listen returns when the connection breaks, stops answering, or life ends.
func (l *listener) listen(life context.Context, conn *pgconn.PgConn) {
	quiet := min(max(l.process.Lease/3, time.Second), 5*time.Second)
	for {
		ctx, cancel := context.WithTimeout(life, quiet)
		for conn.WaitForNotification(ctx) == nil {
			continue // receive has taken it.
		}
		cancel()
		ctx, cancel = context.WithTimeout(life, quiet)
		err := conn.Ping(ctx)
		cancel()
		if err != nil {
			return
		}
	}
}

// reconnect returns nil only when life ends. Renew reports why the server is out of reach.
func (l *listener) reconnect(life context.Context) *pgx.Conn {
	for life.Err() == nil {
		ctx, cancel := context.WithTimeout(life, dialTimeout)
		conn, _ := l.connect(ctx)
		cancel()
		if conn != nil {
			return conn
		}
		_ = pause(life, redialPause)
	}
	return nil
}

func (l *listener) receive(_ *pgconn.PgConn, n *pgconn.Notification) {
	if n.Channel != l.db.channel {
		return // The pool's AfterConnect listens to it.
	}
	for _, notice := range unpack(n.Payload, l.process.ID) {
		l.deliver(notice)
	}
}

// deliver keeps the buffer's last place for a gap, so a notice is dropped only
// while a gap is still to be read.
func (l *listener) deliver(notice store.Notice) {
	switch free := cap(l.notices) - len(l.notices); {
	case free > 1:
		l.notices <- notice
	case free == 1:
		l.notices <- store.Notice{Kind: store.NoticeGap}
	}
}
