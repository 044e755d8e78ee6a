package sqlite

import (
	"context"
	"fmt"
	"strings"

	"github.com/legion-go/legion/store"
)

// admitKeys does what [store.KeyRegistry] asks of a process that is about to be registered.
func (t *tx) admitKeys(keys store.ProcessKeys) error {
	used, err := t.keys()
	if err != nil || len(used)+len(keys.Reads) == 0 {
		return err
	}
	registered, err := collect(t, func(p *store.Process) []any {
		return append(processFields(p), (*keyIDs)(&p.Keys.Reads))
	}, `SELECT `+processColumns+`, reads_keys FROM legion_processes`)
	if err != nil {
		return err
	}
	if err := keys.Check(used, registered); err != nil {
		return err
	}
	const retire = `UPDATE legion_encryption_keys SET used_until = ?
		WHERE used_until IS NULL AND id NOT IN (SELECT writes_key FROM legion_processes)`
	if err := t.exec(retire, micros(t.now)); err != nil || keys.Writes == "" {
		return err
	}
	const use = `INSERT INTO legion_encryption_keys (id) VALUES (?)
		ON CONFLICT DO UPDATE SET used_until = NULL WHERE used_until IS NOT NULL`
	return t.exec(use, keys.Writes)
}

// keyIDs scans the column reads_keys.
type keyIDs []string

func (k *keyIDs) Scan(value any) error {
	stored, isText := value.(string)
	if !isText {
		return fmt.Errorf("the ids of keys are a %T", value)
	}
	*k = strings.Fields(stored)
	return nil
}

func (t *tx) keys() ([]store.KeyUse, error) {
	fields := func(key *store.KeyUse) []any { return []any{&key.ID, (*stamp)(&key.Until)} }
	return collect(t, fields, `SELECT id, used_until FROM legion_encryption_keys`)
}

// Keys implements [store.KeyRegistry].
func (s *Store) Keys(ctx context.Context) ([]store.KeyUse, error) {
	return fetch(ctx, s, reading, (*tx).keys)
}

// ForgetKey implements [store.KeyRegistry].
func (s *Store) ForgetKey(ctx context.Context, key store.KeyUse) error {
	return s.transact(ctx, writing, func(t *tx) error {
		return t.exec(`DELETE FROM legion_encryption_keys WHERE id = ? AND used_until = ?`, key.ID, micros(key.Until))
	})
}
