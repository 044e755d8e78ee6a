package stored

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/sandbox"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/postgres"
	"github.com/legion-go/legion/test/support/pgtest"
)

// replayAll migrates a store, and replays all its runs through another way to it.
func replayAll(t *testing.T, migrated store.Store, reader func() store.Store) {
	must(0, migrated.Open(t.Context(), store.OpenOptions{}))
	must(0, migrated.Close())
	a, box := &app{calls: map[string]int{}}, sandbox.New()
	defer box.Close()
	config := a.config(reader(), box)

	cases := config.StoredCases(t.Context(), legion.CaseFilter{})
	report := must(config.Replay(t.Context(), cases, legion.ReplayOptions{Live: true}))
	must(0, report.Err())
	equal(t, "the runs", len(report.Runs), len(config.Agents))
	equal(t, "the calls that ran", a.calls, map[string]int{})
}

func TestRunsOfVersion1Replay(t *testing.T) {
	t.Parallel()
	s := copyOf(t, filepath.Join("testdata", "v1.sqlite"))
	replayAll(t, s, func() store.Store { return s })
}

func TestARoleThatMayOnlyReadCanReplay(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	role := "reader_" + strings.ToLower(rand.Text())
	execute(t, url, string(must(os.ReadFile(filepath.Join("testdata", "v1.sql")))))
	execute(t, url, fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD 'pw'", role))
	defer execute(t, url, fmt.Sprintf("DROP OWNED BY %s; DROP ROLE %[1]s", role))
	replayAll(t, must(postgres.FromURL(url)), func() store.Store {
		execute(t, url, "GRANT SELECT ON ALL TABLES IN SCHEMA public TO "+role)
		return must(postgres.FromURL(url + "&password=pw&user=" + role))
	})
}
