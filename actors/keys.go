package actors

import (
	"context"
	"os"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/internal/encryption"
	"github.com/legion-go/legion/store"
)

// Refusal returns the [store.KeyError] of a process that may write nothing more, or nil. That befalls
// one that was taken for dead, if the store has begun to use a key meanwhile that it lacks.
func (h *Host) Refusal() error { return h.lease.Refusal() }

// loadPlain is the store's Load, but that a run which is still encrypted waits. See [encryption.CheckPlain].
func (h *Host) loadPlain(ctx context.Context, loads []store.Load) ([]store.Loaded, error) {
	answers, err := h.Store.Load(ctx, loads)
	for i := range answers {
		if err := encryption.CheckPlain(&answers[i]); err != nil {
			answers[i] = store.Loaded{Err: err}
		}
	}
	return answers, err
}

// ReapOnce registers with a store just long enough to unregister the processes that are dead, and returns those.
// It reads no agent, and so needs none of the store's encryption keys.
func ReapOnce(ctx context.Context, s store.Store) ([]store.Process, error) {
	const lease = 5 * time.Second
	host, _ := os.Hostname() // Only a label.
	self := store.Process{ID: uuid.New(), Host: host, PID: os.Getpid(), Lease: lease}
	used, err := s.Keys(ctx)
	if err != nil {
		return nil, err
	}
	for _, key := range used {
		self.Keys.Reads = append(self.Keys.Reads, key.ID)
	}
	session, err := s.Join(ctx, self)
	if err != nil {
		return nil, err
	}
	defer session.Close(context.WithoutCancel(ctx))
	return session.Reap(ctx)
}
