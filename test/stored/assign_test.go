package stored

import (
	"database/sql"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/postgres"
	"github.com/legion-go/legion/store/sqlite"
	"github.com/legion-go/legion/test/support/pgtest"
)

// The fixtures have no fork, so these add one of "idle", as format version 1 stored it.
const (
	forkedEntry = `'forked 1800000000000 {"from":"idle","turn":1}'`

	forkInPostgres = `
		SET search_path = public;
		INSERT INTO legion_agents (uid, id, name, root, status, seq, turn, messages)
		SELECT gen_random_uuid(), 'fork', name, 'fork', status, seq + 1, turn, turn
		FROM legion_agents WHERE id = 'idle';
		INSERT INTO legion_journal
		SELECT f.uid, j.seq, j.body FROM legion_agents f, legion_agents a JOIN legion_journal j USING (uid)
		WHERE f.id = 'fork' AND a.id = 'idle'
		UNION ALL SELECT uid, seq, ` + forkedEntry + ` FROM legion_agents WHERE id = 'fork'`

	forkInSQLite = `
		CREATE TEMP TABLE fork AS SELECT * FROM legion_agents WHERE id = 'idle';
		UPDATE fork SET ref = 1000, uid = randomblob(16), id = 'fork', root = 'fork', seq = seq + 1;
		INSERT INTO legion_agents SELECT * FROM fork;
		INSERT INTO legion_journal (agent, seq, body)
		SELECT 1000, seq, body FROM legion_journal WHERE agent = (SELECT ref FROM legion_agents WHERE id = 'idle')
		UNION ALL SELECT ref, seq, CAST(` + forkedEntry + ` AS BLOB) FROM fork`
)

func TestAConversationOfVersion1IsAssignedEncryptedAndErasedWithItsFork(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	execute(t, url, string(must(os.ReadFile("testdata/v1.sql")))+forkInPostgres)
	path := filepath.Join(t.TempDir(), "legion.db")
	must(0, os.WriteFile(path, must(os.ReadFile("testdata/v1.sqlite")), 0o600))
	db := must(sql.Open("sqlite", path))
	must(db.ExecContext(t.Context(), forkInSQLite))
	must(0, db.Close())

	for _, s := range []store.Store{must(postgres.FromURL(url)), sqlite.New(path)} {
		config := legion.Config{
			Store:          s,
			EncryptionKeys: []string{someKey},
			Agents:         []*agent.Agent{{Name: "idle", Model: at.Step(remember)}},
			Logger:         slog.New(slog.DiscardHandler),
		}
		onDemand(t, config, func(rt *legion.Runtime) {
			ctx := t.Context()
			equal(t, "what is assigned", must(rt.Assign(ctx, "idle", ann)), []string{"idle", "fork"})
			idle := rt.Agent("idle", "idle")
			resent := must(idle.Call(ctx, "first", legion.For(ann), legion.Key("first")))
			equal(t, "the turn of a resent message", resent.Turn, 1)
			equal(t, "a reply", must(idle.Call(ctx, "still there?", legion.For(ann))).Text, "I have the gist")

			must(rt.Assign(ctx, "in-payment", ann))
			erased := must(rt.Erase(ctx, legion.Selector{User: &ann.User}))
			equal(t, "the conversations", len(erased.Conversations), 3)
			equal(t, "the call in doubt", erased.InDoubt[0].Tool, "wire")
		})
	}
}
