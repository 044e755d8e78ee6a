// Package lease keeps a process registered with a store. While its lease lasts, no peer may take
// over the runs that the process owns. Renewals also tell it the store's time, and who its peers are.
package lease

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/internal/trouble"
	"github.com/legion-go/legion/store"
)

// Config is what a lease is taken with. Every field is required.
type Config struct {
	Store  store.Store
	Length time.Duration
	Keys   store.ProcessKeys
	// Definitions returns what each renewal registers as the process's, or nil.
	Definitions func() []byte
	Log         *slog.Logger
	Trouble     *trouble.Reporter
}

// Lease is one process's registration with one store.
type Lease struct {
	config   Config
	process  store.Process
	session  store.Session
	renewNow pace.Bell
	// refusal is set while the store refuses this process for its encryption keys.
	refusal atomic.Pointer[store.KeyError]

	mu sync.Mutex
	// heldSince is when, on this machine's clock, the lease was last taken after a break.
	heldSince time.Time
	// heldUntil is when, on this machine's clock, it ends unless it is renewed.
	heldUntil time.Time
	// clockOffset is the store's clock less this machine's.
	clockOffset time.Duration
	// processes are those that were registered at the last renewal, this one included.
	processes []store.Process
	// definedAt is when, on the store's clock, a renewal last registered definitions.
	definedAt time.Time
	// outageEnded is what [Lease.OutageEnded] returns.
	outageEnded time.Time
	// last is the last attempt at a renewal that has ended.
	last *attempt
	// next is the one that is under way, or else the one to come.
	next *attempt
}

// Take registers a new process with an open store. Call [Lease.Keep] next.
func Take(ctx context.Context, config Config) (*Lease, error) {
	hostName, _ := os.Hostname() // It is only a label.
	process := store.Process{ID: uuid.New(), Host: hostName, PID: os.Getpid(), Lease: config.Length}
	process.Keys = config.Keys
	session, err := config.Store.Join(ctx, process)
	if err != nil {
		return nil, err
	}
	l := &Lease{config: config, process: process, session: session, renewNow: pace.NewBell(), next: newAttempt()}
	if _, err := l.renew(ctx); err != nil {
		return nil, errors.Join(err, session.Close(ctx))
	}
	return l, nil
}

// Process returns the id under which this process owns runs.
func (l *Lease) Process() uuid.UUID { return l.process.ID }

// Session returns the process's session with the store. Closing it ends the lease.
func (l *Lease) Session() store.Session { return l.session }

// Now estimates the store's clock, without asking the store.
func (l *Lease) Now() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Now().Add(l.clockOffset)
}

// HeldSince reports that the lease holds now, and has had no break since t on this machine's clock.
func (l *Lease) HeldSince(t time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !l.heldSince.After(t) && time.Now().Before(l.heldUntil)
}

// Processes returns those that were registered at the last renewal, this one included.
func (l *Lease) Processes() []store.Process {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.processes
}

// Refusal returns the [store.KeyError] of a process that the store will not register again, or nil.
func (l *Lease) Refusal() error {
	if refusal := l.refusal.Load(); refusal != nil {
		return refusal
	}
	return nil
}
