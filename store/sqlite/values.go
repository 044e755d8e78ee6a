package sqlite

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
)

// stamp scans a time that was stored with micros.
type stamp time.Time

func (s *stamp) Scan(src any) error {
	switch n := src.(type) {
	case nil:
		*s = stamp{}
	case int64:
		*s = stamp(time.UnixMicro(n))
	default:
		return fmt.Errorf("a time is stored as %T", src)
	}
	return nil
}

// blob scans bytes without the second copy that database/sql would make. The driver's own is new for each row.
type blob []byte

func (b *blob) Scan(src any) error {
	switch v := src.(type) {
	case nil:
		*b = nil
	case []byte:
		*b = v
	default:
		return fmt.Errorf("bytes are stored as %T", src)
	}
	return nil
}

func micros(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMicro()
}

func idOrNull(id uuid.UUID) any {
	if id == uuid.Nil {
		return nil
	}
	return id[:]
}

// array makes one argument of a list, for json_each.
func array[T string | uuid.UUID](values []T) string {
	text, _ := json.Marshal(append([]T{}, values...)) // Neither type can fail.
	return string(text)
}

// limit is the clause for an argument from bound. Without the cast, SQLite
// would plan the statement again each time that it is run.
const limit = ` LIMIT CAST(? AS INTEGER)`

// bound turns a limit for which zero means none into SQLite's form.
func bound(n int) int {
	if n == 0 {
		return -1
	}
	return n
}

// conditions builds a WHERE clause.
type conditions struct {
	terms []string
	args  []any
}

func (c *conditions) add(term string, args ...any) {
	c.terms = append(c.terms, term)
	c.args = append(c.args, args...)
}

func (c *conditions) addIf(set bool, term string, args ...any) {
	if set {
		c.add(term, args...)
	}
}

func (c *conditions) where() string {
	if len(c.terms) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(c.terms, " AND ")
}
