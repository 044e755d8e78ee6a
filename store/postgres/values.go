package postgres

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"
)

// id is a UUID that is NULL when zero.
type id uuid.UUID

func toID(u uuid.UUID) id { return id(u) }

func (i id) UUIDValue() (pgtype.UUID, error) { return pgtype.UUID{Bytes: i, Valid: i != id{}}, nil }

func (i *id) ScanUUID(v pgtype.UUID) error {
	*i = v.Bytes
	return nil
}

// instant is a time that is NULL when zero.
type instant time.Time

func (t instant) TimestamptzValue() (pgtype.Timestamptz, error) {
	return pgtype.Timestamptz{Time: time.Time(t), Valid: !time.Time(t).IsZero()}, nil
}

func (t *instant) ScanTimestamptz(v pgtype.Timestamptz) error {
	*t = instant(v.Time)
	return nil
}

// rawText is a string that is stored as bytea, because it may hold any bytes.
type rawText string

func (t *rawText) ScanBytes(v []byte) error {
	*t = rawText(v)
	return nil
}

// notNull keeps empty bytes from being sent as NULL.
func notNull(b []byte) []byte {
	if b == nil {
		return []byte{}
	}
	return b
}

// isText reports whether a text column can hold s.
func isText(s string) bool { return utf8.ValidString(s) && !strings.Contains(s, "\x00") }

// column picks one value from each item, to be sent as an array. Nil items give NULL.
func column[T, V any](items []T, value func(T) V) []V {
	if items == nil {
		return nil
	}
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return values
}

// call is the SQL that calls a function with n parameters.
func call(function string, n int) string {
	parameters := make([]string, n)
	for i := range parameters {
		parameters[i] = "$" + strconv.Itoa(i+1)
	}
	return "{schema}." + function + "(" + strings.Join(parameters, ", ") + ")"
}

// typeOf gives an argument's type without asking the server.
func typeOf(arg any) uint32 {
	switch arg.(type) {
	case bool:
		return pgtype.BoolOID
	case []bool:
		return pgtype.BoolArrayOID
	case int, int64:
		return pgtype.Int8OID
	case []int64:
		return pgtype.Int8ArrayOID
	case string:
		return pgtype.TextOID
	case []string:
		return pgtype.TextArrayOID
	case []byte:
		return pgtype.ByteaOID
	case [][]byte:
		return pgtype.ByteaArrayOID
	case id:
		return pgtype.UUIDOID
	case []id:
		return pgtype.UUIDArrayOID
	case instant:
		return pgtype.TimestamptzOID
	case []instant:
		return pgtype.TimestamptzArrayOID
	case time.Duration:
		return pgtype.IntervalOID
	case []time.Duration:
		return pgtype.IntervalArrayOID
	}
	panic(fmt.Sprintf("postgres: no SQL type for %T", arg))
}
