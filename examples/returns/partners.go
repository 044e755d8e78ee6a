package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/legion-go/legion/agent"
)

// ledger is a file that stands for the carrier and the bank. It has a line for each thing that they have done.
const ledger = "ledger.jsonl"

type effect struct {
	What    string `json:"what"`
	Order   string `json:"order"`
	Dollars int    `json:"dollars,omitempty"`
	Key     string `json:"key"`
}

func printLabel(ctx context.Context, order string) (string, error) {
	return "label-" + order, askCarrier(ctx, effect{What: "printed", Order: order})
}

func voidLabel(ctx context.Context, order, label string) error {
	return askCarrier(ctx, effect{What: "voided " + label, Order: order})
}

// askCarrier does a thing once for each idempotency key.
func askCarrier(ctx context.Context, e effect) error {
	if done, err := isInLedger(agent.CallFrom(ctx).Key); err != nil || done {
		return err
	}
	return record(ctx, e)
}

type payment struct {
	Order   string `json:"order"`
	Dollars int    `json:"dollars"`
}

const bankLimit = 1000

// payBack pays each time that it is called.
func payBack(ctx context.Context, p payment) (string, error) {
	if p.Dollars > bankLimit {
		return "", agent.NotDone(errors.New("the bank declined it"))
	}
	return "Refunded.", record(ctx, effect{What: "refunded", Order: p.Order, Dollars: p.Dollars})
}

func findRefund(_ context.Context, key string) (agent.Verdict, error) {
	if done, err := isInLedger(key); err != nil || !done {
		return agent.Verdict{Status: agent.VerdictNotDone}, err
	}
	return agent.Verdict{Status: agent.VerdictDone, Result: json.RawMessage(`"Refunded."`)}, nil
}

func totalRefunds(context.Context) (dollars int, err error) {
	effects, err := readLedger(ledger)
	for _, e := range effects {
		dollars += e.Dollars
	}
	return dollars, err
}

func record(ctx context.Context, e effect) error {
	file, err := os.OpenFile(ledger, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return agent.NotDone(err)
	}
	defer file.Close()
	e.Key = agent.CallFrom(ctx).Key
	if err := json.NewEncoder(file).Encode(e); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "ledger: %s for order %q\n", e.What, e.Order)
	time.Sleep(300 * time.Millisecond) // The worst moment for a crash: it is done, but Legion has not heard.
	return nil
}

func isInLedger(key string) (bool, error) {
	effects, err := readLedger(ledger)
	return slices.ContainsFunc(effects, func(e effect) bool { return e.Key == key }), err
}

func readLedger(path string) (effects []effect, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range bytes.Lines(data) {
		var e effect
		// A line that another process is still writing is not in the ledger yet.
		if json.Unmarshal(line, &e) == nil {
			effects = append(effects, e)
		}
	}
	return effects, err
}
