package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/legion-go/legion/agent"
)

// ledger stands for the payment provider. It would pay twice if it were asked twice.
const ledger = "ledger.jsonl"

type order struct {
	ID      int `json:"id"`
	Dollars int `json:"dollars"`
}

type payment struct {
	order
	Key string `json:"key"`
}

func listOrders(context.Context, struct{}) (orders []order, err error) {
	for id := 1; id <= 50; id++ {
		orders = append(orders, order{ID: id, Dollars: 20 + id})
	}
	orders[39].Dollars = 480
	return orders, nil
}

type ticket struct {
	Order int `json:"order"`
}

func readTicket(_ context.Context, t ticket) (string, error) {
	fmt.Printf("reviewing order %d\n", t.Order)
	time.Sleep(150 * time.Millisecond) // Time for you to kill the process.
	if t.Order%10 == 0 {
		return "It came cracked.", nil
	}
	return "All good, thanks.", nil
}

func refund(ctx context.Context, o order) (string, error) {
	file, err := os.OpenFile(ledger, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return "", agent.NotDone(err)
	}
	defer file.Close()
	paid := payment{order: o, Key: agent.CallFrom(ctx).Key}
	if err := errors.Join(json.NewEncoder(file).Encode(paid), file.Sync()); err != nil {
		return "", err
	}
	fmt.Printf("paid $%d for order %d\n", o.Dollars, o.ID)
	time.Sleep(500 * time.Millisecond) // The worst moment for a crash: paid, but Legion has not heard.
	return "refunded", nil
}

// findRefund tells Legion what became of a refund that a crash cut short.
func findRefund(_ context.Context, key string) (agent.Verdict, error) {
	payments, err := os.ReadFile(ledger)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return agent.Verdict{}, err
	}
	if bytes.Contains(payments, []byte(`"`+key+`"`)) {
		return agent.Verdict{Status: agent.VerdictDone, Result: json.RawMessage(`"refunded"`)}, nil
	}
	return agent.Verdict{Status: agent.VerdictNotDone}, nil
}
