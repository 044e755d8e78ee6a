// Command tour kills agents in the middle of their work, and shows that they finish it.
// It tells the story of `legion demo` with the scripted model only. So it leaves out the
// provider SDKs, the exporters and the PostgreSQL driver, which make that command slow to build.
//
//	go run ./cli/tour
//	go run ./cli/tour --ui
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/legion-go/legion/cli/internal/demo"
	"github.com/legion-go/legion/cli/internal/demo/dashboard"
	"github.com/legion-go/legion/cli/internal/screen"
)

const usage = `Usage: go run ./cli/tour [--ui]
With --ui you watch the runs in the dashboard, and approve the refund there.
For more, see: go run ./cmd/legion demo --help`

// workerArgument is the first argument with which the tour starts itself as a child process.
const workerArgument = "worker"

// The exit codes are those of the legion command.
const (
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process.
	// Go would otherwise die of a write to a closed pipe, and leave the temporary folder behind.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	var err error
	switch args := os.Args[1:]; {
	case len(args) == 0:
		err = run(ctx, false)
	case slices.Equal(args, []string{"--ui"}):
		err = run(ctx, true)
	case len(args) == 2 && args[0] == workerArgument:
		err = demo.Work(ctx, args[1], demo.WorkOptions{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
	default:
		fmt.Fprintln(os.Stderr, usage)
		os.Exit(exitUsage)
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "tour:", screen.Clean(err.Error()))
		os.Exit(exitFailed)
	}
}

// run tells the story in a temporary folder.
func run(ctx context.Context, withDashboard bool) (err error) {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "legion-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	options := demo.Options{Dir: dir, Worker: []string{self, workerArgument}, Out: screen.New(os.Stdout)}
	demo.Introduce(options.Out, "The model is scripted, so no key is needed.")
	if !withDashboard {
		return tell(ctx, options)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", dashboard.DefaultAddress)
	if err != nil {
		return err
	}
	return dashboard.Serve(ctx, dir, listener, screen.New(os.Stderr), func(url string) error {
		options.Dashboard = url
		return tell(ctx, options)
	})
}

func tell(ctx context.Context, options demo.Options) error {
	summary, err := demo.Run(ctx, options)
	if err != nil {
		return err
	}
	// The hints are for someone who has a checkout, and has installed nothing.
	var hints string
	if options.Dashboard == "" {
		hints = "Watch in a browser:   go run ./cli/tour --ui\n"
	}
	hints += "Explore these runs:   go run ./cmd/legion demo --keep\n" +
		"Write your own agent: go run ./cmd/legion init\n" +
		"The first run of ./cmd/legion takes longer, since it builds the real models' SDKs."
	return demo.Conclude(options, summary, hints)
}
