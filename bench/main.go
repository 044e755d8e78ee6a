// Command bench measures Legion beside DBOS Transact for Go and the floor, a
// bare fenced group commit, on one PostgreSQL. Run it with `make bench`, and see
// its flags with `make bench ARGS=-h`.
//
// It fails if a contender did not do all its work. A missed target is only reported.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

func main() {
	serveIfChild()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// bench is one run of the command.
type bench struct {
	options
	server   *server
	profiler profiler
	progress io.Writer
	results  results
}

// note records a figure that has no target.
func (b *bench) note(name string, value float64) {
	fmt.Fprintf(b.progress, "%s: %.4g\n", name, value)
	b.results.Figures = append(b.results.Figures, namedFigure{Name: name, Value: value})
}

// aim records a figure with its target.
func (b *bench) aim(t target) {
	fmt.Fprintf(b.progress, "%s: %.4g\n", t.Name, t.Measured)
	b.results.Targets = append(b.results.Targets, t)
}

type part struct {
	name    string
	measure func(*bench, context.Context) error
}

// Scale comes last, because the disk is busy for a while after its fill.
var parts = []part{
	{"steps", (*bench).steps},
	{"recovery", (*bench).recovery},
	{"storage", (*bench).storage},
	{"memory", (*bench).memory},
	{"wake", (*bench).wake},
	{"requests", (*bench).requests},
	{"long-turn", (*bench).longTurn},
	{"connections", (*bench).connections},
	{"rate-limit", (*bench).rateLimit},
	{"peaks", (*bench).peaks},
	{"overload", (*bench).overload},
	{"cold", (*bench).cold},
	{"fairness", (*bench).fairness},
	{"held", (*bench).heldSnapshot},
	{"processes", (*bench).processes},
	{"scale", (*bench).scale},
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (err error) {
	b := &bench{progress: stderr}
	if b.options, err = parseOptions(args, stderr); err != nil {
		return err
	}
	if b.server, err = startServer(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.server.close()) }()
	if b.results.Machine, err = describeMachine(ctx, b.server); err != nil {
		return err
	}
	b.profiler = newProfiler(b.options)
	for _, p := range parts {
		if !slices.Contains(b.parts, p.name) {
			continue
		}
		if err := p.measure(b, ctx); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	b.results.compare()
	if err := report(stdout, b.options, b.results); err != nil {
		return err
	}
	if b.json {
		err = json.NewEncoder(stdout).Encode(b.results)
	}
	return errors.Join(err, b.profiler.save())
}
