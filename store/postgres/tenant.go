package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/internal/tags"
)

// rootTerms is a root's identity and labels, as the SQL functions take them in JSON.
type rootTerms struct {
	Tenant string   `json:"tenant"`
	User   string   `json:"user"`
	Labels string   `json:"labels"`
	Tags   []string `json:"tags,omitempty"`
}

func rootTermsOf(who store.Identity, labels store.Labels) rootTerms {
	return rootTerms{Tenant: who.Tenant, User: who.User, Labels: tags.EncodeLabels(labels), Tags: tags.Of(who, labels)}
}

func asJSON[Terms any](terms Terms) string { return string(text.Marshal(terms)) }

// labels scans the column of that name.
type labels store.Labels

func (l *labels) ScanBytes(stored []byte) error {
	decoded, err := tags.DecodeLabels(string(stored))
	*l = labels(decoded)
	return err
}

// Assign implements [store.Store].
func (s *Store) Assign(ctx context.Context, a store.Assignment) error {
	return s.perform(ctx, "legion_v2_assign", id(a.UID), asJSON(rootTermsOf(a.Identity, nil)))
}

// DueTenants implements [store.Store].
func (s *Store) DueTenants(ctx context.Context, r store.TenantRange) ([]store.DueTenant, error) {
	after := ""
	if r.After != nil {
		after = *r.After
	}
	st := statement{
		sql:  `SELECT * FROM ` + call("legion_v2_due_tenants", 3),
		args: []any{r.After == nil, after, r.Limit},
	}
	return collect(ctx, s, st, func(rows pgx.Rows) (due store.DueTenant, err error) {
		err = rows.Scan(&due.Tenant, &due.Running)
		return due, err
	})
}
