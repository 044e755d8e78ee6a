package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/model/openai"
	"github.com/legion-go/legion/store/postgres"
)

type shop struct {
	pool *pgxpool.Pool
	pg   *postgres.Store
	rt   *legion.Runtime
}

// ServeHTTP takes an order. The row and the agent's message are stored together, or neither is.
func (s shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, id := r.Context(), r.PathValue("id")
	quantity, err := strconv.Atoi(r.FormValue("quantity"))
	if err != nil || quantity < 1 {
		http.Error(w, "give a quantity, as in ?quantity=2", http.StatusBadRequest)
		return
	}
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `INSERT INTO orders VALUES ($1, $2)`, id, quantity); err != nil {
			return err
		}
		_, err := s.rt.Agent("fulfilment", "order-"+id).Cast(ctx, "Ship this order.",
			legion.Via(s.pg.Tx(tx)), legion.Metadata(map[string]string{"order": id}))
		if err == nil && quantity > 10 {
			// This check comes last to show that a rollback takes the message back.
			return errors.New("there are only 10 in stock")
		}
		return err
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	w.WriteHeader(http.StatusCreated)
}

func fulfilment(pg *postgres.Store) *agent.Agent {
	return &agent.Agent{
		Name:         "fulfilment",
		Model:        model(),
		Instructions: "Call ship once, and say what happened.",
		Tools:        []agent.Tool{postgres.Tool(pg, "ship", "Ship the order.", ship, agent.AtLeastOnce())},
	}
}

// ship happens exactly once, with no unique index: its row commits together with its result.
func ship(ctx context.Context, tx pgx.Tx, _ struct{}) (string, error) {
	id := agent.CallFrom(ctx).Metadata["order"]
	if _, err := tx.Exec(ctx, `INSERT INTO shipments VALUES ($1)`, id); err != nil {
		return "", err
	}
	log.Printf("packing order %q (process %d)", id, os.Getpid())
	time.Sleep(2 * time.Second) // Time for you to kill the process.
	return fmt.Sprintf("Order %s is shipped.", id), nil
}

func model() agent.Model {
	if os.Getenv("OPENAI_API_KEY") != "" {
		return openai.Model("gpt-6.1-terra")
	}
	log.Print("OPENAI_API_KEY is not set, so the model is a script")
	return agenttest.Script(agenttest.Call("ship", "{}"), agenttest.Echo())
}
