package memory

import (
	"context"
	"slices"
	"time"

	"github.com/legion-go/legion/store"
)

// admitKeys does what [store.KeyRegistry] asks of a process that is about to be registered.
func (s *Store) admitKeys(keys store.ProcessKeys, now time.Time) error {
	registered := s.listProcesses()
	if err := keys.Check(s.keys, registered); err != nil {
		return err
	}
	isOwn := func(key store.KeyUse) bool { return key.ID == keys.Writes }
	s.keys = slices.DeleteFunc(s.keys, isOwn)
	for i, key := range s.keys {
		writesIt := func(p store.Process) bool { return p.Keys.Writes == key.ID }
		if key.Until.IsZero() && !slices.ContainsFunc(registered, writesIt) {
			s.keys[i].Until = now
		}
	}
	if keys.Writes != "" {
		s.keys = append(s.keys, store.KeyUse{ID: keys.Writes})
	}
	return nil
}

// Keys implements [store.KeyRegistry].
func (s *Store) Keys(ctx context.Context) (keys []store.KeyUse, err error) {
	err = s.locked(ctx, func(time.Time) error {
		keys = slices.Clone(s.keys)
		return nil
	})
	return keys, err
}

// ForgetKey implements [store.KeyRegistry].
func (s *Store) ForgetKey(ctx context.Context, key store.KeyUse) error {
	return s.locked(ctx, func(time.Time) error {
		s.keys = slices.DeleteFunc(s.keys, func(stored store.KeyUse) bool {
			return stored.ID == key.ID && !stored.Until.IsZero() && stored.Until.Equal(key.Until)
		})
		return nil
	})
}
