package sqlite

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/internal/faults"
)

// leaveTimeout bounds Session.Close. Past it, peers find the lock free instead.
const leaveTimeout = 2 * time.Second

var errSessionClosed = errors.New("the session is closed")

type session struct {
	store   *Store
	process store.Process
	report  faults.Report

	// mu is taken inside a transaction, never around one.
	mu     sync.Mutex
	lock   *flock.Flock
	closed bool
}

// Join implements [store.Store]. The session has no notices, so its process
// polls. A live process cannot lose its file lock, so Reap never waits.
func (s *Store) Join(ctx context.Context, p store.Process) (store.Session, error) {
	n := &session{store: s, process: p}
	err := s.transact(ctx, writing, func(t *tx) error {
		n.process.StartedAt = t.now
		n.report = t.report
		if err := t.tidy(); err != nil {
			return err
		}
		return n.register(t)
	})
	if err != nil {
		return nil, errors.Join(err, n.unlock())
	}
	return n, nil
}

func (n *session) register(t *tx) error {
	if err := t.admitKeys(n.process.Keys); err != nil {
		return err
	}
	if err := n.holdLock(t.locks); err != nil {
		return err
	}
	p := n.process
	return t.exec(`
		REPLACE INTO legion_processes (id, host, pid, lease_nanos, started_at, expires_at, writes_key, reads_keys)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		p.ID[:], p.Host, p.PID, p.Lease, micros(p.StartedAt), micros(t.now.Add(p.Lease)),
		p.Keys.Writes, strings.Join(p.Keys.Reads, " "))
}

// holdLock takes the lock, and takes it again if someone has removed its file.
func (n *session) holdLock(folder lockFolder) (err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed {
		return errSessionClosed
	}
	if n.lock != nil {
		if _, err := os.Stat(n.lock.Path()); !errors.Is(err, os.ErrNotExist) {
			return err
		}
		if err := n.lock.Close(); err != nil {
			return err
		}
	}
	n.lock, err = folder.hold(n.process.ID)
	return err
}

func (n *session) unlock() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.closed = true
	if n.lock == nil {
		return nil
	}
	return n.lock.Close()
}

func (n *session) Renew(ctx context.Context, definitions []byte) (store.Renewal, error) {
	return fetch(ctx, n.store, writing, func(t *tx) (r store.Renewal, err error) {
		registered, err := t.registered(n.process.ID)
		if err != nil {
			return r, err
		}
		if err := n.register(t); err != nil {
			return r, err
		}
		processes, err := t.processes()
		if err != nil {
			return r, err
		}
		previous, err := t.define(n.process.ID, definitions)
		return store.Renewal{Now: t.now, Reaped: !registered, Processes: processes, Previous: previous}, err
	})
}

// Reap writes only when it has found someone dead.
func (n *session) Reap(ctx context.Context) ([]store.Process, error) {
	if dead, err := fetch(ctx, n.store, watching, n.deadPeers); len(dead) == 0 {
		return nil, err
	}
	dead, err := fetch(ctx, n.store, writing, func(t *tx) ([]store.Process, error) {
		dead, err := n.deadPeers(t)
		if err != nil {
			return nil, err
		}
		if err := t.recordDeaths(dead); err != nil {
			return nil, err
		}
		return dead, t.unregister(dead...)
	})
	if len(dead) > 0 {
		n.tidy(ctx)
	}
	return dead, err
}

// tidy removes the lock files of processes that have been unregistered. It must come after the commit that
// unregisters them: a peer that still found a process registered, and its file gone, would take it for alive.
func (n *session) tidy(ctx context.Context) {
	err := n.store.transact(ctx, writing, (*tx).tidy)
	if err != nil && ctx.Err() == nil {
		n.report(cannotTidy, err)
	}
}

func (n *session) deadPeers(t *tx) ([]store.Process, error) {
	all, err := t.processes()
	return slices.DeleteFunc(all, func(p store.Process) bool {
		return p.ID == n.process.ID || t.seemsAlive(p)
	}), err
}

// seemsAlive reports that the lease of p has not ended, and that its lock does not show it to be dead.
func (t *tx) seemsAlive(p store.Process) bool { return p.ExpiresAt.After(t.now) && !t.hasEnded(p.ID) }

func (n *session) Notices() <-chan store.Notice { return nil }

func (n *session) Publish(context.Context, []store.Notice) error { return nil }

// Close tries to unregister even when ctx has ended.
func (n *session) Close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
	defer cancel()
	err := n.store.transact(ctx, writing, func(t *tx) error {
		return errors.Join(n.unlock(), t.unregister(n.process))
	})
	if err == nil {
		n.tidy(ctx)
	}
	return errors.Join(err, n.unlock())
}

func (t *tx) registered(process uuid.UUID) (bool, error) {
	return t.row(`SELECT 1 FROM legion_processes WHERE id = ?`, []any{process[:]}, new(int))
}

func (t *tx) processes() ([]store.Process, error) {
	return collect(t, processFields, `SELECT `+processColumns+` FROM legion_processes ORDER BY id`)
}

const processColumns = `id, host, pid, lease_nanos, started_at, expires_at`

func processFields(p *store.Process) []any {
	return []any{&p.ID, &p.Host, &p.PID, (*int64)(&p.Lease), (*stamp)(&p.StartedAt), (*stamp)(&p.ExpiresAt)}
}

func (t *tx) unregister(processes ...store.Process) error {
	for _, p := range processes {
		if err := t.exec(`DELETE FROM legion_processes WHERE id = ?`, p.ID[:]); err != nil {
			return err
		}
	}
	return nil
}
