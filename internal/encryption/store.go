package encryption

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/legion-go/legion/store"
)

// Wrap returns a store that encrypts what it gives to inner, and decrypts what it gets. With no keys, it returns inner.
//
// A run that cannot be decrypted gets [store.ErrBusy] from Load and Claim, so that it waits and is not failed.
// In a list it does not hold up the others: what cannot be decrypted is left as it is stored.
func (k *Keys) Wrap(inner store.Store) store.Store {
	if k == nil || inner == nil {
		return inner
	}
	return &encrypted{inner: inner, keys: k}
}

// encrypted does not embed its store, so that a new method does not compile until it is written here.
type encrypted struct {
	inner store.Store
	keys  *Keys
}

func (s *encrypted) Post(ctx context.Context, posts []store.Post) ([]store.Posted, error) {
	return s.keys.WrapPoster(s.inner).Post(ctx, posts)
}

func (s *encrypted) Claim(ctx context.Context, claims []store.Claim) ([]store.Claimed, error) {
	answers, err := s.inner.Claim(ctx, claims)
	for i := range answers {
		answer := &answers[i]
		if err := s.keys.decryptHead(&answer.Head); err != nil && answer.Err == nil {
			answer.Err = mustWait(answer.Head.ID, err)
		}
	}
	return answers, err
}

func (s *encrypted) Commit(ctx context.Context, writes []store.Write) ([]store.Committed, error) {
	writes = slices.Clone(writes)
	for i := range writes {
		w := &writes[i]
		w.Changes = slices.Clone(w.Changes)
		for j := range w.Changes {
			change := &w.Changes[j]
			c := s.keys.of(change.UID[:])
			c.encryptCheckpoint(&change.Checkpoint)
			change.Entries = c.encryptEntries(change.Entries, change.Seq)
			change.Short = c.encryptEntries(change.Short, change.Seq)
		}
		w.Deliveries = slices.Clone(w.Deliveries)
		for j := range w.Deliveries {
			d := &w.Deliveries[j]
			d.Body = s.keys.of(d.ID[:]).encrypt(place{kind: inDelivery}, d.Body)
		}
	}
	return s.inner.Commit(ctx, writes)
}

func (s *encrypted) Create(ctx context.Context, create store.Create) error {
	c := s.keys.of(create.UID[:])
	c.encryptCheckpoint(&create.Checkpoint)
	create.Entries = c.encryptEntries(create.Entries, create.Seq)
	return s.inner.Create(ctx, create)
}

func (s *encrypted) Load(ctx context.Context, loads []store.Load) ([]store.Loaded, error) {
	answers, err := s.inner.Load(ctx, loads)
	for i := range answers {
		if err := s.keys.decryptLoaded(&answers[i]); errors.Is(err, ErrLost) {
			answers[i] = store.Loaded{Err: fmt.Errorf("the stored agent %s: %w", loads[i].ID, err)}
		} else if err != nil {
			answers[i] = store.Loaded{Err: mustWait(loads[i].ID, err)}
		}
	}
	return answers, err
}

func (s *encrypted) Entries(ctx context.Context, r store.Range) (all [][]byte, err error) {
	c := s.keys.of(r.UID[:])
	for {
		page, err := s.inner.Entries(ctx, r)
		if err != nil {
			return nil, err
		}
		storedSize := sizeOf(page)
		if err := c.decryptEntries(page, r.After); err != nil {
			return nil, err
		}
		all = append(all, page...)
		// The store counts the ciphertexts, and so may have stopped short of Bytes.
		stoppedShort := sizeOf(page) < r.Bytes && r.Bytes <= storedSize
		if !stoppedShort || len(page) == r.Limit {
			return all, nil
		}
		r.After += int64(len(page))
		r.Bytes -= sizeOf(page)
		r.Limit = max(r.Limit-len(page), 0)
	}
}

func sizeOf(entries [][]byte) (size int) {
	for _, entry := range entries {
		size += len(entry)
	}
	return size
}

func (s *encrypted) List(ctx context.Context, filter store.Filter) ([]store.Head, error) {
	heads, err := s.inner.List(ctx, filter)
	for i := range heads {
		_ = s.keys.decryptHead(&heads[i]) // A load of it reports the error.
	}
	return heads, err
}

func (s *encrypted) ClaimDeliveries(ctx context.Context, c store.DeliveryClaim) ([]store.Delivery, error) {
	return s.decryptDeliveries(s.inner.ClaimDeliveries(ctx, c))
}

func (s *encrypted) Deliveries(ctx context.Context, filter store.DeliveryFilter) ([]store.Delivery, error) {
	return s.decryptDeliveries(s.inner.Deliveries(ctx, filter))
}

func (s *encrypted) decryptDeliveries(all []store.Delivery, err error) ([]store.Delivery, error) {
	for i := range all {
		d := &all[i]
		c := s.keys.of(d.ID[:])
		// A ciphertext is not JSON, so it is reported as unreadable, kept and never sent.
		d.Body, _ = c.decrypt(place{kind: inDelivery}, d.Body)
		d.LastError = c.decryptError(d.LastError)
	}
	return all, err
}

func (s *encrypted) UpdateDelivery(ctx context.Context, u store.DeliveryUpdate) error {
	u.LastError = s.keys.of(u.ID[:]).encryptError(u.LastError)
	return s.inner.UpdateDelivery(ctx, u)
}

func (s *encrypted) Join(ctx context.Context, p store.Process) (store.Session, error) {
	inner, err := s.inner.Join(ctx, p)
	if err != nil {
		return nil, err
	}
	return newSession(inner, s.keys), nil
}

// The rest carry nothing that a user, a model or a tool wrote.

func (s *encrypted) String() string { return s.inner.String() }
func (s *encrypted) Close() error   { return s.inner.Close() }

func (s *encrypted) Open(ctx context.Context, options store.OpenOptions) error {
	return s.inner.Open(ctx, options)
}

func (s *encrypted) Totals(ctx context.Context) (store.Totals, error)  { return s.inner.Totals(ctx) }
func (s *encrypted) Delete(ctx context.Context, d store.Delete) error  { return s.inner.Delete(ctx, d) }
func (s *encrypted) Deaths(ctx context.Context) ([]store.Death, error) { return s.inner.Deaths(ctx) }
func (s *encrypted) Keys(ctx context.Context) ([]store.KeyUse, error)  { return s.inner.Keys(ctx) }

func (s *encrypted) ForgetKey(ctx context.Context, key store.KeyUse) error {
	return s.inner.ForgetKey(ctx, key)
}

func (s *encrypted) DueTenants(ctx context.Context, r store.TenantRange) ([]store.DueTenant, error) {
	return s.inner.DueTenants(ctx, r)
}

func (s *encrypted) Assign(ctx context.Context, a store.Assignment) error {
	return s.inner.Assign(ctx, a)
}

func (s *encrypted) Balances(ctx context.Context, budgets []store.Quota) ([]store.Balance, error) {
	return s.inner.Balances(ctx, budgets)
}

func (s *encrypted) Usage(ctx context.Context, filter store.UsageFilter) ([]store.Use, error) {
	return s.inner.Usage(ctx, filter)
}

func (s *encrypted) DeleteUsage(ctx context.Context, tenant string) error {
	return s.inner.DeleteUsage(ctx, tenant)
}

func (s *encrypted) Definitions(ctx context.Context) ([]store.Definitions, error) {
	return s.inner.Definitions(ctx)
}

// mustWait returns the refusal of an agent that cannot be decrypted. To a run's actor, it is a busy store.
func mustWait(id string, cause error) error {
	return unreadableAgent{fmt.Errorf("the stored agent %s: %w", id, cause)}
}

type unreadableAgent struct{ error }

func (u unreadableAgent) Unwrap() []error { return []error{u.error, store.ErrBusy} }
