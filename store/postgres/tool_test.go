package postgres_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/postgres"
	"github.com/legion-go/legion/test/support/pgtest"
)

// shop has a tool that records a refund.
type shop struct {
	fixture
	runs atomic.Int64
}

func openShop(t *testing.T, pool *pgxpool.Pool) *shop {
	s := &shop{fixture: open(t, pool)}
	s.exec(`CREATE TABLE IF NOT EXISTS refunds (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)`)
	return s
}

func (s *shop) refunds() int64 { return s.number(`SELECT count(*) FROM refunds`) }

func refund(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `INSERT INTO refunds VALUES (1)`)
	return err
}

// call makes the one call that the tests repeat. then, if set, runs after the refund is written.
func (s *shop) call(ctx context.Context, then func(context.Context, pgx.Tx) error) (string, error) {
	tool := postgres.Tool(s.Store, "refund", "", func(ctx context.Context, tx pgx.Tx, _ struct{}) (string, error) {
		run := s.runs.Add(1)
		err := refund(ctx, tx)
		if err == nil && then != nil {
			err = then(ctx, tx)
		}
		return fmt.Sprintf("<run %d>\x00", run), err
	})
	out, err := tool.Run(agent.WithCall(ctx, agent.Call{Key: "k", RootID: "a"}), json.RawMessage(`{}`))
	return string(out.Value), err
}

func (s *shop) wantResult(run int) {
	s.t.Helper()
	got, err := s.call(bounded(s.t), nil)
	ok(s.t, err)
	equal(s.t, "result", got, fmt.Sprintf(`"<run %d>\u0000"`, run))
	equal(s.t, "refunds", s.refunds(), 1)
}

func TestToolRunsOnceWhenCallsRace(t *testing.T) {
	eachRoute(t, func(t *testing.T, pool *pgxpool.Pool) {
		s := openShop(t, pool)
		var second errgroup.Group
		var theirs string
		ours, err := s.call(bounded(t), func(context.Context, pgx.Tx) error {
			second.Go(func() (err error) {
				theirs, err = s.call(t.Context(), nil)
				return err
			})
			eventually(t, "the second waits", func() bool { return s.number(lockWaiters) == 1 })
			return nil
		})
		ok(t, errors.Join(err, second.Wait()))
		equal(t, "results", ours, theirs)
		s.wantResult(1)
		equal(t, "runs", s.runs.Load(), 1)

		ok(t, s.Delete(t.Context(), store.Delete{UID: post(t, s, message("a"))[0].Head.UID}))
		equal(t, "results after Delete", s.number(`SELECT count(*) FROM legion_results`), 0)
	})
}

func TestToolStoresNothingForARootThatIsDeletedMeanwhile(t *testing.T) {
	t.Parallel()
	s := openShop(t, newPool(t, pgtest.URL(t)))
	root := post(t, s, message("a"))[0].Head
	_, err := s.call(bounded(t), func(ctx context.Context, _ pgx.Tx) error {
		return s.Delete(ctx, store.Delete{UID: root.UID})
	})
	if !errors.Is(err, agent.ErrNotDone) {
		t.Errorf("got %v, want an error marked NotDone", err)
	}
	equal(t, "results", s.number(`SELECT count(*) FROM legion_results`), 0)
	post(t, s, message("a"))
	s.wantResult(2)
}

func TestToolThatFailsChangesNothing(t *testing.T) {
	t.Parallel()
	s := openShop(t, newPool(t, pgtest.URL(t), oneConnection))
	ignoring := func(statements ...string) func(context.Context, pgx.Tx) error {
		return func(ctx context.Context, tx pgx.Tx) error {
			for _, sql := range statements {
				_, _ = tx.Exec(ctx, sql)
			}
			return nil
		}
	}
	failures := map[string]func(context.Context, pgx.Tx) error{
		"error":               func(context.Context, pgx.Tx) error { return errors.New("no") },
		"panic":               func(context.Context, pgx.Tx) error { panic("no") },
		"Commit":              func(ctx context.Context, tx pgx.Tx) error { return tx.Commit(ctx) },
		"COMMIT as SQL":       ignoring(`COMMIT`, `INSERT INTO refunds VALUES (2)`),
		"another transaction": ignoring(`ROLLBACK AND CHAIN`, `INSERT INTO refunds VALUES (2)`),
		"an ignored error":    ignoring(`SELECT 1/0`),
		"deferred constraint": refund,
	}
	for name, then := range failures {
		if _, err := s.call(bounded(t), then); !errors.Is(err, agent.ErrNotDone) {
			t.Errorf("%s: got %v, want an error marked NotDone", name, err)
		}
		equal(t, name+": refunds", s.refunds(), 0)
	}
	s.wantResult(len(failures) + 1)
}

func TestToolLooksAgainWhenTheAnswerToCommitIsLost(t *testing.T) {
	t.Parallel()
	proxy := pgtest.NewProxy(t, pgtest.URL(t))
	s := openShop(t, newPool(t, proxy.URL()))
	dropped := proxy.DropAnswer(`^commit$`)
	s.wantResult(1)
	<-dropped

	// With no database, a repeat must not pass for a call that had no effect.
	proxy.Refuse()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := s.call(ctx, nil); err == nil || errors.Is(err, agent.ErrNotDone) {
		t.Fatalf("got %v, want an unknown outcome", err)
	}
}

func TestToolThatHangsLosesItsKeyAtTheDeadline(t *testing.T) {
	t.Parallel()
	s := openShop(t, newPool(t, pgtest.URL(t)))
	for hung := false; !hung; { // On a slow machine the deadline can come before the hang.
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		_, err := s.call(ctx, func(context.Context, pgx.Tx) error {
			hung = true
			s.wantResult(int(s.runs.Load()) + 1) // It waits for the server to end our transaction.
			return nil
		})
		cancel()
		equal(t, "the late call failed", err != nil, true)
	}
	equal(t, "refunds", s.refunds(), 1)
}

func TestAnAtMostOnceToolIsItsOwnReconciler(t *testing.T) {
	t.Parallel()
	s := openShop(t, newPool(t, pgtest.URL(t)))
	tool := postgres.Tool(s.Store, "refund", "", func(context.Context, pgx.Tx, struct{}) (int, error) { return 0, nil },
		agent.AtMostOnce())
	ok(t, tool.Validate())
	verdict, err := tool.Reconcile(t.Context(), "k")
	ok(t, err)
	equal(t, "before the call", verdict.Status, agent.VerdictNotDone)

	s.wantResult(1)
	verdict, err = tool.Reconcile(t.Context(), "k")
	ok(t, err)
	equal(t, "after it", verdict.Status, agent.VerdictDone)
	equal(t, "result", string(verdict.Result), `"<run 1>\u0000"`)
}

func TestAToolThatHangsDoesNotHangClose(t *testing.T) {
	t.Parallel()
	pg, err := postgres.FromURL(pgtest.URL(t))
	ok(t, err)
	ok(t, pg.Open(t.Context(), store.OpenOptions{}))
	tool := postgres.Tool(pg, "close", "", func(context.Context, pgx.Tx, struct{}) (bool, error) {
		return pg.Close() != nil, nil
	})
	out, err := tool.Run(agent.WithCall(t.Context(), agent.Call{Key: "k"}), json.RawMessage(`{}`))
	ok(t, err)
	equal(t, "Close reported the connection", string(out.Value), "true")
}

// afterCommit stops the process once the server has answered a COMMIT.
type afterCommit struct{ armed atomic.Bool }

func (*afterCommit) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

func (a *afterCommit) TraceQueryEnd(_ context.Context, _ *pgx.Conn, d pgx.TraceQueryEndData) {
	if a.armed.Load() && d.CommandTag.String() == "COMMIT" {
		waitToBeKilled()
	}
}

func TestToolKilledBetweenCommitAndReturn(t *testing.T) {
	if childURL != "" {
		hook := &afterCommit{}
		s := openShop(t, newPool(t, childURL, func(c *pgxpool.Config) { c.ConnConfig.Tracer = hook }))
		hook.armed.Store(true)
		_, err := s.call(t.Context(), nil)
		t.Fatalf("the call returned: %v", err)
	}
	t.Parallel()
	url := pgtest.URL(t)
	kill(startChild(t, url))
	s := openShop(t, newPool(t, url))
	s.wantResult(1)
	equal(t, "runs in this process", s.runs.Load(), 0)
}

func TestToolKilledBeforeCommit(t *testing.T) {
	if childURL != "" {
		_, err := openShop(t, newPool(t, childURL)).call(t.Context(),
			func(context.Context, pgx.Tx) error { waitToBeKilled(); return nil })
		t.Fatalf("the call returned: %v", err)
	}
	t.Parallel()
	url := pgtest.URL(t)
	kill(startChild(t, url))
	s := openShop(t, newPool(t, url))
	s.wantResult(1)
	equal(t, "runs in this process", s.runs.Load(), 1)
}
