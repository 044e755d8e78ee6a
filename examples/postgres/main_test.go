package main

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/legion-go/legion/test/support/exampletest"
	"github.com/legion-go/legion/test/support/pgtest"
)

func TestMain(m *testing.M) { exampletest.Main(m, main) }

func expect(t *testing.T, method, url string, status int, text string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer sesame")
	req.Header.Set("Prefer", "wait=60")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if body, _ := io.ReadAll(resp.Body); resp.StatusCode != status || !strings.Contains(string(body), text) {
		t.Fatalf("%s %s: got %d %s, want %d with %q", method, url, resp.StatusCode, body, status, text)
	}
}

func TestAnOrderShipsOnceIfItCommits(t *testing.T) {
	database := pgtest.URL(t)
	t.Setenv("DATABASE_URL", database)
	t.Setenv("LEGION_TOKEN", "sesame")
	t.Setenv("LISTEN", "127.0.0.1:0")
	first := exampletest.Start(t, t.TempDir())
	url := first.Await("serving ")
	expect(t, "POST", url+"/orders/1?quantity=99", http.StatusConflict, "in stock")
	expect(t, "POST", url+"/orders/2?quantity=1", http.StatusCreated, "")
	first.Await(`packing order "2"`)
	first.Kill()

	url = exampletest.Start(t, t.TempDir()).Await("serving ")
	expect(t, "GET", url+"/agents/chat/order-2/turns/1", http.StatusOK, "Order 2 is shipped.")
	expect(t, "GET", url+"/agents/chat/order-1", http.StatusNotFound, "order-1")

	conn, err := pgx.Connect(t.Context(), database)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	var orders, shipments string
	err = conn.QueryRow(t.Context(), `SELECT
		(SELECT string_agg(id, ',') FROM orders),
		(SELECT string_agg(order_id, ',') FROM shipments)`).Scan(&orders, &shipments)
	if err != nil || orders != "2" || shipments != "2" {
		t.Errorf("orders %q and shipments %q (%v), want one of each, for 2", orders, shipments, err)
	}
}
