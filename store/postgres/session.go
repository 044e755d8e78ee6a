package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/legion-go/legion/store"
)

const (
	// lockGrace is how long a live process has to take its lock again.
	lockGrace = 250 * time.Millisecond
	// lockProbes is how many more times Reap looks at a free lock in that time.
	lockProbes = 5
)

type session struct {
	process store.Process
	// end stops the session's goroutines, and interrupts its statements.
	end context.CancelFunc
	// heartbeat carries renewals and reaping.
	heartbeat *sessionConn
	// publishing carries notices. It is a connection of its own, so that they never delay a renewal.
	publishing *sessionConn
	// listener is nil behind a pooler.
	listener *listener
	// registered is when this process was last registered, in microseconds.
	registered atomic.Int64
	// unsent is signalled when a Publish fails.
	unsent  chan struct{}
	tasks   sync.WaitGroup
	closing sync.Once
}

// Join implements [store.Store]. Behind a pooler the session holds no lock and hears no notices.
func (s *Store) Join(ctx context.Context, p store.Process) (store.Session, error) {
	db, err := s.database()
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	n := &session{
		process:    p,
		end:        end,
		heartbeat:  newSessionConn(life, db),
		publishing: newSessionConn(life, db),
		unsent:     make(chan struct{}, 1),
	}
	n.tasks.Go(func() { n.announceGaps(life) })
	// The lock comes first, so that no peer finds the process registered without it.
	n.listener, err = startListener(ctx, life, &n.tasks, db, p)
	if err == nil {
		_, err = n.Renew(ctx, nil)
	} else {
		err = n.asSchemaError(ctx, err)
	}
	if err != nil {
		_ = n.stop(nil)
		return nil, fmt.Errorf("join %s: %w", s, err)
	}
	return n, nil
}

const processColumns = `(process).id, (process).host, (process).pid, (process).lease,
	(process).started_at, (process).expires_at`

func scanProcess(rows pgx.Rows, leading ...any) (p store.Process, err error) {
	err = rows.Scan(append(leading, (*id)(&p.ID), &p.Host, &p.PID, &p.Lease, &p.StartedAt, &p.ExpiresAt)...)
	return p, err
}

func (n *session) Renew(ctx context.Context, definitions []byte) (store.Renewal, error) {
	var r store.Renewal
	var registered int64
	self := n.process
	err := n.heartbeat.runAgainIfCut(ctx, func() statement {
		r = store.Renewal{}
		return statement{
			sql: `SELECT (SELECT clock_timestamp()), previous, ` + processColumns + `
				FROM {schema}.legion_v2_renew($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
			args: []any{
				id(self.ID), self.Host, self.PID, self.Lease, n.listener != nil, definitions, store.DefinitionsKept,
				self.Keys.Writes, strings.Join(self.Keys.Reads, " "),
			},
			writes: true,
			row: func(rows pgx.Rows) error {
				p, err := scanProcess(rows, &r.Now, (*instant)(&r.Previous))
				r.Processes = append(r.Processes, p)
				if p.ID == self.ID {
					registered = p.StartedAt.UnixMicro()
				}
				return err
			},
		}
	})
	if refusal := asKeyError(err); refusal != nil {
		return store.Renewal{}, refusal
	}
	if err != nil {
		return store.Renewal{}, n.asSchemaError(ctx, err)
	}
	// A process that was reaped is registered anew, with a later time. Comparing the
	// times reveals that even if the answer to the renewal that did it was lost.
	before := n.registered.Swap(registered)
	r.Reaped = before != 0 && before != registered
	return r, nil
}

// asSchemaError returns a [store.SchemaError] in place of the server's refusal, if the schema
// has changed. An upgrade drops our functions, so only a plain query can find that out.
func (n *session) asSchemaError(ctx context.Context, refusal error) error {
	if _, fromServer := errors.AsType[*pgconn.PgError](refusal); !fromServer {
		return refusal
	}
	var found int
	err := n.heartbeat.run(ctx, statement{sql: selectVersion, row: scanInto(&found)})
	if err != nil || found == schemaVersion {
		return refusal
	}
	return &store.SchemaError{Found: found, Want: schemaVersion}
}

func (n *session) Reap(ctx context.Context) ([]store.Process, error) {
	dead, err := n.unregisterDead(ctx)
	for _, p := range dead {
		n.endListener(ctx, p)
	}
	return dead, err
}

// unregisterDead takes a process whose lock is free for a suspect, since it may only be reconnecting. It looks
// at the suspects lockProbes more times, and reaps those whose lock was free every time.
func (n *session) unregisterDead(ctx context.Context) ([]store.Process, error) {
	dead, suspects, err := n.probe(ctx, nil, false)
	for i := 1; i <= lockProbes && err == nil && len(suspects) > 0; i++ {
		if err := pause(ctx, lockGrace/lockProbes); err != nil {
			return dead, err
		}
		var more []store.Process
		more, suspects, err = n.probe(ctx, suspects, i == lockProbes)
		dead = append(dead, more...)
	}
	return dead, err
}

// probe reaps the processes whose lease has ended. It also looks at the locks of the suspects, or of all
// processes if that is nil. Those whose lock is free are returned as free or, if final is set, reaped too.
func (n *session) probe(ctx context.Context, suspects []id, final bool) (dead []store.Process, free []id, err error) {
	err = n.heartbeat.runAgainIfCut(ctx, func() statement {
		dead, free = nil, nil
		return statement{
			sql:  `SELECT dead, ` + processColumns + ` FROM {schema}.legion_v2_reap($1, $2, $3, $4)`,
			args: []any{id(n.process.ID), suspects, final, store.DeathsKept},
			row: func(rows pgx.Rows) error {
				var isDead bool
				p, err := scanProcess(rows, &isDead)
				if isDead {
					dead = append(dead, p)
				} else {
					free = append(free, id(p.ID))
				}
				return err
			},
		}
	})
	if err != nil {
		return nil, nil, err
	}
	return dead, free, nil
}

const terminateLockHolders = `
	SELECT count(pg_terminate_backend(pid)) FROM pg_locks
	WHERE locktype = 'advisory' AND objsubid = 1
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
		AND classid::bigint << 32 | objid::bigint = {schema}.legion_v2_lock_key('process', $1::uuid::text)`

// endListener ends the connection on which a dead process listens, if it is still there. A frozen process reads
// no notices, so the server blocks in sending them, and holds a snapshot that keeps VACUUM from removing any row.
func (n *session) endListener(ctx context.Context, dead store.Process) {
	err := n.heartbeat.run(ctx, statement{sql: terminateLockHolders, args: []any{id(dead.ID)}})
	if err == nil || n.heartbeat.life.Err() != nil {
		return
	}
	if hasCode(err, insufficientPrivilege) {
		err = fmt.Errorf("%w: run all processes as one role, or grant this one pg_signal_backend", err)
	}
	n.heartbeat.db.report("cannot end the connection of a frozen process, which can block VACUUM until it is stopped",
		fmt.Errorf("pid %d on %s: %w", dead.PID, dead.Host, err))
}

func (n *session) Close(ctx context.Context) (err error) {
	unregister := statement{sql: `DELETE FROM {schema}.legion_processes WHERE id = $1`, args: []any{id(n.process.ID)}}
	n.closing.Do(func() {
		err = n.stop(func() error {
			if err := n.heartbeat.send(ctx, unregister); err == nil {
				return nil
			}
			return n.heartbeat.send(ctx, unregister) // The failure dropped the connection, so this makes a new one.
		})
	})
	return err
}

// stop ends the session's goroutines and connections. last, if set, runs just before heartbeat is closed.
func (n *session) stop(last func() error) error {
	n.end()
	n.tasks.Wait()
	_ = n.publishing.close(nil)
	return n.heartbeat.close(last)
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
