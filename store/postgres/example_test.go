package postgres_test

import (
	"context"
	"fmt"
	"log"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/store/postgres"
)

func ExampleFromURL() {
	pg, err := postgres.FromURL("postgres://app:secret@127.0.0.1:6543/shop", postgres.Schema("agents"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pg)
	// Output: postgres://127.0.0.1:6543/shop (schema "agents")
}

func ExampleTool() {
	var pool *pgxpool.Pool // the application's own
	pg := postgres.New(pool)

	type Credit struct {
		Account string `json:"account"`
		Cents   int64  `json:"cents"`
	}
	credit := postgres.Tool(pg, "credit", "Credit an account, and return its balance.",
		func(ctx context.Context, tx pgx.Tx, in Credit) (balance int64, err error) {
			err = tx.QueryRow(ctx, `UPDATE accounts SET cents = cents + $2 WHERE id = $1 RETURNING cents`,
				in.Account, in.Cents).Scan(&balance)
			return balance, err
		}, agent.NeedsApproval())

	fmt.Println(credit.Name, credit.Validate())
	// Output: credit <nil>
}
