package postgres_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"go.uber.org/goleak"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/postgres"
	"github.com/legion-go/legion/store/storetest"
	"github.com/legion-go/legion/test/support/pgtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestSuite(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	storetest.Run(t, func(t *testing.T) store.Store {
		s, err := postgres.FromURL(url, postgres.Schema(rand.Text()))
		ok(t, err)
		return s
	})
}

// onPool runs the suite on an application's pool, in a schema with an awkward
// name. Emptying it for each check is quicker than migrating a new one.
func onPool(t *testing.T, pool *pgxpool.Pool) {
	const schema = `A "b'; $body$ $1 ? {salt} \ é` + "\n"
	const tables = "agents journal inbox keys usage windows deliveries processes encryption_keys"
	open(t, pool, postgres.Schema(schema))
	storetest.Run(t, func(t *testing.T) store.Store {
		var empty string
		for table := range strings.FieldsSeq(tables) {
			empty += "DELETE FROM " + pgx.Identifier{schema, "legion_" + table}.Sanitize() + ";"
		}
		_, err := pool.Exec(t.Context(), empty)
		ok(t, err)
		return postgres.New(pool, postgres.Schema(schema))
	})
}

func TestSuiteInEachQueryMode(t *testing.T) {
	t.Parallel()
	for _, mode := range []pgx.QueryExecMode{
		pgx.QueryExecModeCacheDescribe,
		pgx.QueryExecModeDescribeExec,
		pgx.QueryExecModeExec,
		pgx.QueryExecModeSimpleProtocol,
	} {
		t.Run(mode.String(), func(t *testing.T) {
			t.Parallel()
			onPool(t, newPool(t, pgtest.URL(t), func(c *pgxpool.Config) {
				c.ConnConfig.DefaultQueryExecMode = mode
				c.ConnConfig.StatementCacheCapacity = 0
			}))
		})
	}
}

func TestSuiteOnASerializablePool(t *testing.T) {
	t.Parallel()
	onPool(t, newPool(t, pgtest.URL(t), serializable))
}

func TestSuiteBehindPgBouncer(t *testing.T) {
	t.Parallel()
	onPool(t, newPool(t, pgtest.Bouncer(t, pgtest.URL(t))))
}
