package postgres_test

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/store/postgres"
	"github.com/legion-go/legion/workflow"
)

func TestAWorkflowAndItsSignalsShareTheFateOfTheirTransactions(t *testing.T) {
	eachRoute(t, func(t *testing.T, pool *pgxpool.Pool) {
		s := openShop(t, pool)
		ctx := bounded(t)
		pay := postgres.Tool(s.Store, "refund", "", func(ctx context.Context, tx pgx.Tx, _ struct{}) (int, error) {
			return 0, refund(ctx, tx)
		})
		returns := workflow.New("returns", func(w *workflow.Context, order string) (string, error) {
			parcel, err := workflow.Receive[string](w, "arrived", workflow.NoTimeout)
			if err == nil {
				_, err = workflow.Call[int](w, pay, nil)
			}
			return order + " " + parcel, err
		})
		rt, err := legion.Start(ctx, legion.Config{Store: s.Store, Workflows: []workflow.Definition{returns}})
		ok(t, err)
		defer rt.Close()

		for _, send := range []func(text string, via legion.MessageOption) error{
			func(order string, via legion.MessageOption) error {
				_, err := legion.StartWorkflow(ctx, rt, returns, "a", order, via)
				return err
			},
			func(parcel string, via legion.MessageOption) error {
				return rt.Signal(ctx, "a", "arrived", parcel, via)
			},
		} {
			tx := s.begin()
			ok(t, send("dropped", legion.Via(s.Tx(tx))))
			ok(t, tx.Rollback(ctx))
			tx = s.begin()
			ok(t, send("kept", legion.Via(s.Tx(tx))))
			ok(t, tx.Commit(ctx))
			// A serializable transaction fails if the run takes a step beside it, so the run first comes to rest.
			_, err := rt.Wait(ctx, "a", 1)
			ok(t, err)
		}
		result, err := legion.RunWorkflow(ctx, rt, returns, "a", "kept")
		ok(t, err)
		equal(t, "the result", result, "kept kept")
		equal(t, "refunds", s.refunds(), 1)
	})
}
