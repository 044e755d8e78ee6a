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

	// The listener pings the server pingsPerLease times in each lease, within these bounds on the interval.
	pingsPerLease     = 3
	leastPingInterval = time.Second
	mostPingInterval  = 5 * time.Second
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
	l := &listener{db: db, config: db.pool.Config(), process: p, notices: make(chan store.Notice, noticeBuffer)}
	conn, err := l.connect(ctx)
	if conn == nil {
		return nil, err
	}
	tasks.Go(func() { l.run(life, conn) })
	return l, nil
}

// connect returns a connection that holds the process's lock and listens. Behind a pooler it returns nil, nil.
func (l *listener) connect(ctx context.Context) (*pgx.Conn, error) {
	conn, err := dial(ctx, l.config, l.receive)
	if err != nil {
		return nil, err
	}
	traits, err := traitsOf(ctx, conn)
	if err != nil || !traits.direct {
		hangUp(l.config, conn)
		return nil, err
	}
	// The lock is shared, because the server may not know yet that our last connection is gone.
	key := l.db.qualify(`{schema}.legion_v2_lock_key('process', '` + l.process.ID.String() + `')`)
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock_shared(`+key+`); LISTEN `+l.db.channel); err != nil {
		hangUp(l.config, conn)
		return nil, err
	}
	return conn, nil
}

func (l *listener) run(life context.Context, conn *pgx.Conn) {
	for {
		l.listen(life, conn.PgConn())
		hangUp(l.config, conn)
		conn = l.reconnect(life)
		if conn == nil {
			return
		}
		l.deliver(store.Notice{Kind: store.NoticeGap})
	}
}

// listen returns when the connection breaks, stops answering, or life ends.
func (l *listener) listen(life context.Context, conn *pgconn.PgConn) {
	interval := min(max(l.process.Lease/pingsPerLease, leastPingInterval), mostPingInterval)
	for {
		ctx, cancel := context.WithTimeout(life, interval)
		for conn.WaitForNotification(ctx) == nil {
			continue // The connection has already passed the notification to receive.
		}
		cancel()
		ctx, cancel = context.WithTimeout(life, interval)
		err := conn.Ping(ctx)
		cancel()
		if err != nil {
			return
		}
	}
}

// reconnect tries until it has a connection, or returns nil when life ends.
// It drops the errors, since Renew reports why the server is out of reach.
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
		return // The application's AfterConnect hook may listen to channels of its own.
	}
	for _, notice := range unpack(n.Payload, l.process.ID) {
		l.deliver(notice)
	}
}

// deliver never blocks. It keeps the buffer's last place for a [store.NoticeGap],
// so whenever it drops a notice, the reader still has a gap to read.
func (l *listener) deliver(notice store.Notice) {
	switch free := cap(l.notices) - len(l.notices); {
	case free > 1:
		l.notices <- notice
	case free == 1:
		l.notices <- store.Notice{Kind: store.NoticeGap}
	}
}
