package postgres

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/legion-go/legion/store"
)

// keyRefused is the code that legion_v2_admit_keys raises. The error's detail is a [store.KeyError], as JSON.
const keyRefused = "LG001"

// asKeyError returns nil unless err is such a refusal.
func asKeyError(err error) error {
	e, fromServer := errors.AsType[*pgconn.PgError](err)
	var refusal store.KeyError
	if fromServer && e.Code == keyRefused && json.Unmarshal([]byte(e.Detail), &refusal) == nil {
		return &refusal
	}
	return nil
}

// Keys implements [store.KeyRegistry].
func (s *Store) Keys(ctx context.Context) ([]store.KeyUse, error) {
	st := statement{sql: `SELECT id, used_until FROM {schema}.legion_encryption_keys`, adHoc: true}
	return collect(ctx, s, st, func(rows pgx.Rows) (key store.KeyUse, err error) {
		err = rows.Scan(&key.ID, (*instant)(&key.Until))
		return key, err
	})
}

// ForgetKey implements [store.KeyRegistry].
func (s *Store) ForgetKey(ctx context.Context, key store.KeyUse) error {
	return s.run(ctx, statement{
		sql:    `DELETE FROM {schema}.legion_encryption_keys WHERE id = $1 AND used_until = $2`,
		args:   []any{key.ID, instant(key.Until)},
		writes: true,
	})
}
