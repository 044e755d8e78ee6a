package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/legion-go/legion/test/support/exampletest"
)

func TestMain(m *testing.M) { exampletest.Main(m, main) }

func paid(t *testing.T, dir string, want ...int) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, ledger))
	if err != nil {
		t.Fatal(err)
	}
	var got []int
	for line := range bytes.Lines(data) {
		var p payment
		if err := json.Unmarshal(line, &p); err != nil {
			t.Fatal(err)
		}
		got = append(got, p.ID)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the ledger has orders %v, want %v", got, want)
	}
}

func TestKillsPayNobodyTwice(t *testing.T) {
	dir := t.TempDir()
	for _, moment := range []string{"reviewing order 5", "for order 20", "Approve refund"} {
		p := exampletest.Start(t, dir)
		p.Await(moment)
		p.Kill()
	}
	paid(t, dir, 10, 20, 30)

	p := exampletest.Start(t, dir)
	p.Await("Approve refund")
	fmt.Fprintln(p.Stdin, "yes")
	if out := p.Finish(); !strings.Contains(out, "Refunded 5 orders.") || strings.Count(out, "reviewing") != 10 {
		t.Errorf("want the last 10 reviews and the reply in:\n%s", out)
	}
	out := exampletest.Start(t, dir).Finish()
	if !strings.Contains(out, "Refunded 5 orders.") || strings.Contains(out, "reviewing") {
		t.Errorf("want only the stored reply in:\n%s", out)
	}
	paid(t, dir, 10, 20, 30, 40, 50)
}
