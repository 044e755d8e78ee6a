package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/test/support/pgtest"
)

// onEntry has the server run a statement of PL/pgSQL whenever it stores an entry or a message with this body.
func (f fixture) onEntry(body, statement string) {
	f.t.Helper()
	f.exec(`CREATE FUNCTION fault() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ` + statement + `; RETURN NEW; END $$`)
	for _, table := range []string{"legion_journal", "legion_inbox"} {
		f.exec(fmt.Sprintf(`CREATE TRIGGER fault BEFORE INSERT ON %s
			FOR EACH ROW WHEN (NEW.body = '%s') EXECUTE FUNCTION fault()`, table, body))
	}
}

// threeWrites returns a batch whose second write has an entry with this body.
func (f fixture) threeWrites(body string) []store.Write {
	return []store.Write{f.start("a", entry()), f.start("b", []byte(body)), f.start("c", entry())}
}

func TestWorkThatExceedsTheServersTimeoutsIsDone(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{"statement_timeout", "transaction_timeout"} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			url := pgtest.URL(t)
			admin := open(t, newPool(t, url))
			if admin.number(`SELECT count(*) FROM pg_settings WHERE name = '`+setting+`'`) == 0 {
				t.Skip("this version of PostgreSQL does not have the setting")
			}
			writes := admin.threeWrites("slow")
			admin.onEntry("slow", `PERFORM pg_sleep(1.1)`)
			f := openURL(t, url+"&"+setting+"=1000")

			for _, answer := range f.commit(writes...) {
				ok(t, answer.Err)
			}
			slow := message("d")
			slow.Body = []byte("slow")
			ok(t, post(t, f, slow)[0].Err)

			admin.exec(`ALTER TABLE legion_journal RENAME TO journal;
				CREATE VIEW legion_journal AS SELECT journal.* FROM journal, pg_sleep(1.1)`)
			equal(t, "entries loaded", len(f.load("b").Entries), 1)
			entries, err := f.Entries(bounded(t), store.Range{UID: writes[1].Changes[0].UID})
			ok(t, err)
			equal(t, "entries read", len(entries), 1)
		})
	}
}

func TestAWriteThatNeverEndsIsRefusedAlone(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	admin := open(t, newPool(t, url))
	writes := admin.threeWrites("endless")
	admin.onEntry("endless", `PERFORM pg_sleep(3600)`)
	f := openURL(t, url+"&statement_timeout=500")

	calls := 0
	var refusal error
	eventually(t, "the write is refused for good, and the others are committed", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
		defer cancel()
		calls++
		answers, err := f.Commit(ctx, writes)
		if err != nil {
			return false
		}
		refusal = answers[1].Err
		return !errors.Is(refusal, store.ErrBusy) && answers[0].Err == nil && answers[2].Err == nil
	})
	equal(t, "it was given a second chance", calls > 1, true)
	contains(t, refusal, "statement timeout")
}

func TestAnUnforeseenErrorHoldsUpOnlyItsOwnItem(t *testing.T) {
	eachRoute(t, func(t *testing.T, pool *pgxpool.Pool) {
		f := open(t, pool)
		writes := f.threeWrites("bad")
		f.onEntry("bad", `RAISE internal_error USING MESSAGE = 'the cause'`)
		answers := f.commit(writes...)
		ok(t, errors.Join(answers[0].Err, answers[2].Err))
		wantErr(t, answers[1].Err, store.ErrBusy)
		contains(t, answers[1].Err, "the cause")

		bad := message("d")
		bad.Body = []byte("bad")
		posted := post(t, f, bad, message("e"))
		wantErr(t, posted[0].Err, store.ErrBusy)
		ok(t, posted[1].Err)

		// When every item fails, the runtime must hear of an outage.
		_, err := f.Commit(bounded(t), writes[1:2])
		contains(t, err, "the cause")
	})
}

func TestALockedTableFailsNoWorkForGood(t *testing.T) {
	t.Parallel()
	for _, option := range []string{"lock_timeout=10", "statement_timeout=500"} {
		t.Run(option, func(t *testing.T) {
			t.Parallel()
			url := pgtest.URL(t)
			w := open(t, newPool(t, url)).start("a", entry())
			f := openURL(t, url+"&"+option)
			tx := adminOf(t, url).begin()
			_, err := tx.Exec(t.Context(), `LOCK TABLE legion_agents`)
			ok(t, err)
			for _, refusal := range []error{f.commit(w)[0].Err, f.commit(w)[0].Err, f.load("a").Err} {
				wantErr(t, refusal, store.ErrBusy)
				contains(t, refusal, "lock timeout")
			}
			ok(t, tx.Rollback(t.Context()))
			f.resend(w)
		})
	}
}

func TestAMigrationOutlastsTheServersTimeouts(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	admin := adminOf(t, url)
	admin.exec(`CREATE SEQUENCE statements;
		CREATE FUNCTION slow() RETURNS event_trigger LANGUAGE plpgsql AS $$
		BEGIN PERFORM pg_sleep(1.1) WHERE nextval('statements') = 1; END $$;
		CREATE EVENT TRIGGER slow ON ddl_command_end EXECUTE FUNCTION slow()`)
	url += "&statement_timeout=1000"
	if admin.number(`SELECT count(*) FROM pg_settings WHERE name = 'transaction_timeout'`) > 0 {
		url += "&transaction_timeout=1000"
	}
	openURL(t, url)
}

func TestASessionOutlastsTheIdleTimeout(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	f := openURL(t, url+"&idle_session_timeout=1500")
	_, session := f.join(time.Hour)
	ok(t, session.Publish(t.Context(), []store.Notice{{Kind: "k"}}))
	admin := adminOf(t, url)
	eventually(t, "the session's three connections have been idle for longer", func() bool {
		return admin.number(`SELECT count(*) FROM pg_stat_activity
			WHERE datname = current_database() AND state_change < now() - interval '2 seconds'`) >= 3
	})
	ok(t, session.Publish(t.Context(), []store.Notice{{Kind: "k"}}))
	ok(t, post(t, f, message("a"))[0].Err)
	equal(t, "the first notice", receive(t, session).Kind, store.NoticePosted)
}

func TestALoadThatTheServerFailsOnIsNotTakenForAMissingAgent(t *testing.T) {
	t.Parallel()
	f := openURL(t, pgtest.URL(t))
	f.commit(f.start("a", entry()))
	if err := f.load("a\x00").Err; !errors.Is(err, store.ErrNotFound) {
		t.Errorf("an id that no column can hold gives %v", err)
	}
	f.exec(`ALTER TABLE legion_journal RENAME TO journal`)
	f.exec(`CREATE VIEW legion_journal AS SELECT * FROM journal WHERE 1 / (seq - seq) = 0`)
	if err := f.load("a").Err; !errors.Is(err, store.ErrBusy) || errors.Is(err, store.ErrNotFound) {
		t.Errorf("a load that divides by zero gives %v", err)
	}
}
