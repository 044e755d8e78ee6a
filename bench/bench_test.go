package main

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/legion-go/legion/test/support/pgtest"
)

func TestMain(m *testing.M) {
	serveIfChild()
	os.Exit(m.Run())
}

func TestEveryPart(t *testing.T) {
	t.Setenv(pgtest.Variable, pgtest.URL(t))
	cpu := filepath.Join(t.TempDir(), "cpu.prof")
	args := strings.Fields(`-json -rounds 1 -duration 1ns -concurrency 1,3 -killed 5 -stored-turns 6
		-waiting 8 -dbos-waiting 7 -fill-agents 20 -fill-rows 400 -shrink 50 -processes 1,2 -cpuprofile`)
	var stdout bytes.Buffer
	ok(t, run(t.Context(), append(args, cpu), &stdout, t.Output()))
	lines := strings.Split(strings.TrimSpace(stdout.String()), "\n")
	var r results
	ok(t, json.Unmarshal([]byte(lines[len(lines)-1]), &r))

	equal(t, "rates", len(r.Steps), 2*len(kinds))
	for _, s := range append(r.Steps, r.Scale.Empty, r.Scale.Full) {
		equal(t, s.name()+": turns", s.Turns, s.AtOnce)
		equal(t, s.name()+": gaps", s.Gaps, 19*s.AtOnce)
	}
	equal(t, "step ratios", len(r.StepsVsDBOS), 2)
	equal(t, "recoveries", len(r.Recovery), 3)
	for _, each := range r.Recovery {
		equal(t, each.name()+": steps after the kill", each.Steps, 5*10)
	}
	equal(t, "stored sizes", len(r.Storage), 4)
	for _, f := range r.Storage {
		equal(t, f.name()+": stored turns", f.Runs, 6)
		equal(t, f.name()+": a turn takes at least its text", f.Bytes >= 20*1024, true)
	}
	equal(t, "waiting runs", [3]int{r.Memory[0].Runs, r.Memory[1].Runs, r.Memory[2].Runs}, [3]int{8, 8, 7})
	equal(t, "filled", r.Scale.Agents >= 20 && r.Scale.Rows >= 400, true)
	equal(t, "targets", len(r.Targets), 27)
	for _, target := range r.Targets {
		isNumber := target.Measured >= 0 && !math.IsInf(target.Measured, 0)
		equal(t, target.Name+" is measured", isNumber, true)
	}

	data, err := os.ReadFile(cpu)
	ok(t, err)
	_, err = profile.ParseData(data)
	ok(t, err)
}

// pretend runs steps as one turn, and stores nothing.
func pretend(w *workload, steps ...int) error {
	turn := w.begin(0)
	for _, step := range steps {
		w.step(turn, step)
	}
	return w.check()
}

func TestChecksCanFail(t *testing.T) {
	ok(t, pretend(&workload{steps: 3}, 1, 2, 3))
	for _, steps := range [][]int{{1, 2}, {1, 3}, {1, 2, 2, 3}, {1, 2, 1, 2, 3}} {
		if pretend(&workload{steps: 3}, steps...) == nil {
			t.Errorf("steps %v passed as a turn of three", steps)
		}
	}

	url := pgtest.URL(t)
	db, err := openDatabase(t.Context(), contender{Kind: kindLegion}, url)
	ok(t, err)
	defer db.Close()
	w := &workload{steps: 2}
	refused(t, withEngine(t.Context(), db, w, func(engine) error { return pretend(w, 1, 2) }),
		"holds 0 ended turns and 0 steps")

	t.Setenv(pgtest.Variable, url)
	t.Setenv("PGOPTIONS", "-c synchronous_commit=off")
	refused(t, run(t.Context(), nil, t.Output(), t.Output()), "synchronous_commit is off")
}

func TestRatiosTakeDBOSAtItsBest(t *testing.T) {
	ours, small, large := contender{Kind: kindLegion}, contender{kindDBOS, 4}, contender{kindDBOS, 10}
	median := func(v ...float64) figure { return figureOf(v, func(x float64) float64 { return x }) }
	r := results{
		Steps: []rate{
			{contender: ours, AtOnce: 64, PerSecond: median(2000, 900, 100)},
			{contender: small, AtOnce: 64, PerSecond: median(150, 250)},
			{contender: large, AtOnce: 64, PerSecond: median(100)},
		},
		Recovery: []recoveryTime{
			{contender: ours, Seconds: median(1)},
			{contender: small, Seconds: median(3)},
			{contender: large, Seconds: median(8)},
		},
	}
	r.compare()
	equal(t, "steps", r.StepsVsDBOS[64], 4.5)
	equal(t, "recovery", r.RecoveryVsDBOS, 3)
	equal(t, "met", [2]bool{r.Targets[0].Met, r.Targets[1].Met}, [2]bool{false, true})
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
