package postgres

import (
	"context"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

// selection builds a query from the conditions that are set.
type selection struct {
	conditions []string
	args       []any
}

// where adds a condition, in which a question mark stands for each argument.
func (q *selection) where(condition string, args ...any) {
	for _, arg := range args {
		if text, ok := arg.(string); ok && !isText(text) {
			q.conditions = append(q.conditions, "false") // No column holds it, and the server would not take it.
			return
		}
	}
	for _, arg := range args {
		q.args = append(q.args, arg)
		condition = strings.Replace(condition, "?", "$"+strconv.Itoa(len(q.args)), 1)
	}
	q.conditions = append(q.conditions, condition)
}

func (q *selection) whereIf(set bool, condition string, args ...any) {
	if set {
		q.where(condition, args...)
	}
}

func (q *selection) whereClause() string {
	if len(q.conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(q.conditions, " AND ")
}

// statement completes the query. A limit of zero is none.
func (q *selection) statement(from, order string, limit int) statement {
	sql := from + q.whereClause() + " ORDER BY " + order
	if limit > 0 {
		sql += " LIMIT " + strconv.Itoa(limit)
	}
	return statement{sql: sql, args: q.args, adHoc: true}
}

// collect runs a statement and returns a value for each row.
func collect[T any](ctx context.Context, s *Store, st statement, scan func(pgx.Rows) (T, error)) ([]T, error) {
	var values []T
	st.row = func(rows pgx.Rows) error {
		value, err := scan(rows)
		values = append(values, value)
		return err
	}
	st.forgetRows = func() { values = nil }
	if err := s.run(ctx, st); err != nil {
		return nil, err
	}
	return values, nil
}
