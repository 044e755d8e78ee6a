package postgres_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/postgres"
	"github.com/legion-go/legion/test/support/pgtest"
)

// eachRoute runs a test on a new database: directly, behind PgBouncer, and on a serializable pool.
func eachRoute(t *testing.T, test func(t *testing.T, pool *pgxpool.Pool)) {
	t.Parallel()
	roomy := func(c *pgxpool.Config) { c.MaxConns = 10 }
	t.Run("direct", func(t *testing.T) { test(t, newPool(t, pgtest.URL(t), roomy)) })
	t.Run("pooled", func(t *testing.T) { test(t, newPool(t, pgtest.Bouncer(t, pgtest.URL(t)), roomy)) })
	t.Run("serializable", func(t *testing.T) { test(t, newPool(t, pgtest.URL(t), roomy, serializable)) })
}

func TestEightFirstBootsAtOnce(t *testing.T) {
	eachRoute(t, func(t *testing.T, pool *pgxpool.Pool) {
		for _, schema := range []string{"", "new"} {
			var boots errgroup.Group
			for range 8 {
				boots.Go(func() error {
					s := postgres.New(pool, postgres.Schema(schema))
					return errors.Join(s.Open(t.Context(), store.OpenOptions{}), s.Close())
				})
			}
			ok(t, boots.Wait())
		}
		f := fixture{t: t, pool: pool}
		equal(t, "locks left", f.number(advisoryLocks), 0)
		equal(t, "versions",
			f.number(`SELECT count(*) FROM (TABLE public.legion_schema UNION ALL TABLE new.legion_schema) v`), 2)
	})
}

func wantSchemaError(t *testing.T, err error, found int) {
	t.Helper()
	e, is := errors.AsType[*store.SchemaError](err)
	if !is {
		t.Fatalf("got %v, want a SchemaError", err)
	}
	equal(t, "versions", *e, store.SchemaError{Found: found, Want: 2})
}

func TestSchemaVersions(t *testing.T) {
	t.Parallel()
	pool := newPool(t, pgtest.URL(t))
	s := postgres.New(pool, postgres.Schema("agents"))
	wantSchemaError(t, s.Open(t.Context(), store.OpenOptions{SkipMigrate: true}), 0)
	f := fixture{t: t, pool: pool}
	equal(t, "schemas made", f.number(`SELECT count(*) FROM pg_namespace WHERE nspname = 'agents'`), 0)

	open(t, pool, postgres.Schema("agents"))
	f.exec(`UPDATE agents.legion_schema SET version = 7`)
	wantSchemaError(t, s.Open(t.Context(), store.OpenOptions{}), 7)
	wantSchemaError(t, s.Open(t.Context(), store.OpenOptions{SkipMigrate: true}), 7)
	equal(t, "version", f.number(`SELECT version FROM agents.legion_schema`), 7)
}

// The grants are those in docs/stores.md.
func TestAnUpToDateSchemaNeedsNoRightToChangeIt(t *testing.T) {
	t.Parallel()
	url, role := pgtest.URL(t), "legion_"+strings.ToLower(rand.Text())
	admin := open(t, newPool(t, url), postgres.Schema("agents"))
	admin.exec(fmt.Sprintf(`CREATE ROLE %s; GRANT USAGE ON SCHEMA agents TO %[1]s;
		GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA agents TO %[1]s`, role))
	defer admin.exec(fmt.Sprintf(`DROP OWNED BY %s; DROP ROLE %[1]s`, role))
	pool := newPool(t, url, func(c *pgxpool.Config) {
		c.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, "SET ROLE "+role+"; SET search_path = public, agents")
			return err
		}
	})

	f := open(t, pool) // It finds the tables on the search path.
	w := f.start("a", entry())
	w.Deliveries = []store.NewDelivery{{ID: w.Changes[0].UID, Channel: "c"}}
	ok(t, f.commit(w)[0].Err)
	_, session := f.join(time.Hour)
	_, err := session.Reap(t.Context())
	ok(t, errors.Join(err, session.Close(t.Context())))

	err = postgres.New(pool, postgres.Schema("other")).Open(t.Context(), store.OpenOptions{})
	if err == nil || !strings.Contains(err.Error(), "legion migrate") {
		t.Fatalf("got %v, want an error that names the remedy", err)
	}
}

func TestBadSettingsAreRefusedWithoutThePassword(t *testing.T) {
	t.Parallel()
	proxy := pgtest.NewProxy(t, pgtest.URL(t))
	proxy.Refuse()
	_, address, _ := strings.Cut(proxy.URL(), "@")
	for _, url := range []string{
		"postgres://u:s3cret@" + address,
		"postgres://u@" + address + "&password=s3cret",
		"postgres://u:s3cret@" + address + "&connect_timeout=never",
		"postgres://u:s3cret/x@" + address,
		"postgres://u:s3cret%zz@" + address,
		"password = 's3cret",
	} {
		s, err := postgres.FromURL(url)
		if err == nil {
			err = s.Open(t.Context(), store.OpenOptions{})
		}
		if err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v", url, err)
		}
	}
	for _, s := range []*postgres.Store{
		postgres.New(nil),
		postgres.New(newPool(t, pgtest.URL(t)), postgres.Schema(strings.Repeat("x", 64))),
	} {
		if s.Open(t.Context(), store.OpenOptions{}) == nil {
			t.Errorf("%s opened", s)
		}
	}
}
