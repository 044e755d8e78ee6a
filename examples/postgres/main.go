// Command postgres keeps its agents in its own database, so that their work and
// the app's data commit together. It needs DATABASE_URL, and LEGION_TOKEN for its API.
package main

import (
	"cmp"
	"context"
	"errors"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/server"
	"github.com/legion-go/legion/store/postgres"
)

const tables = `
CREATE TABLE IF NOT EXISTS orders (id text PRIMARY KEY, quantity int NOT NULL);
CREATE TABLE IF NOT EXISTS shipments (order_id text NOT NULL REFERENCES orders);`

func main() { log.Fatal(run(context.Background())) }

func run(ctx context.Context) error {
	url := os.Getenv("DATABASE_URL")
	if url == "" {
		return errors.New("set DATABASE_URL, for example to postgres://localhost/shop")
	}
	pool, err := pgxpool.New(ctx, url)
	if err != nil {
		return err
	}
	defer pool.Close()
	if _, err := pool.Exec(ctx, tables); err != nil {
		return err
	}

	pg := postgres.New(pool, postgres.Schema("agents"))
	rt, err := legion.Start(ctx, legion.Config{
		Store:    pg,
		Agents:   []*agent.Agent{fulfilment(pg)},
		Recovery: &recovery.Config{},
	})
	if err != nil {
		return err
	}
	defer rt.Close()

	api, err := server.New(rt, server.Options{Token: os.Getenv("LEGION_TOKEN")})
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/agents/", http.StripPrefix("/agents", api))
	mux.Handle("POST /orders/{id}", shop{pool: pool, pg: pg, rt: rt})

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(os.Getenv("LISTEN"), "127.0.0.1:8080"))
	if err != nil {
		return err
	}
	log.Printf("serving http://%s", listener.Addr())
	return (&http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}).Serve(listener)
}
