package cli

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/cli/internal/demo"
	"github.com/legion-go/legion/cli/internal/demo/dashboard"
	"github.com/legion-go/legion/cli/internal/screen"
	"github.com/legion-go/legion/model/anthropic"
	"github.com/legion-go/legion/model/gemini"
	"github.com/legion-go/legion/model/openai"
	"github.com/legion-go/legion/server"
)

type demoFlags struct {
	dir, model, listen string
	keep, ui           bool
}

func (f demoFlags) keepsDir() bool { return f.keep || f.dir != "" }

func (p *program) demoCommand() *cobra.Command {
	var f demoFlags
	const summary = "Kill agents in the middle of their work, and watch them finish it"
	cmd := &cobra.Command{
		Use:   "demo",
		Short: summary,
		Long:  summary + ".\nIt needs no key, configuration or service.",
		Args:  takes(),
	}
	cmd.Flags().BoolVar(&f.keep, "keep", false, "keep the temporary folder, to explore with ls and show")
	cmd.Flags().StringVar(&f.dir, "dir", "", "work in this new or empty `FOLDER`, and keep it")
	cmd.Flags().StringVar(&f.model, "model", "",
		"use a real model, `PROVIDER:NAME` with openai, anthropic or gemini, for about 105 calls")
	cmd.Flags().BoolVar(&f.ui, "ui", false, "watch the runs in the dashboard, and approve the refund there")
	cmd.Flags().StringVar(&f.listen, "listen", "", "the dashboard's `HOST:PORT` (default a free port on 127.0.0.1)")
	worker := &cobra.Command{Use: "worker JOB", Hidden: true, Args: takes("JOB")}
	cmd.AddCommand(p.withAction(worker, func(c *command, args []string) error {
		return demo.Work(c.ctx, args[0], demo.WorkOptions{
			Stdin:    c.cmd.InOrStdin(),
			Stdout:   c.out,
			Stderr:   c.err,
			NewModel: demoModel,
		})
	}))
	return p.withAction(cmd, func(c *command, _ []string) error { return c.demo(f, worker) })
}

func (c *command) demo(f demoFlags, worker *cobra.Command) error {
	if c.cmd.Flags().Changed("model") {
		if err := checkDemoModel(f.model); err != nil {
			return usagef("--model: %w", err)
		}
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	listener, err := c.listenForDashboard(f)
	if err != nil {
		return err
	}
	dir, err := f.makeDir()
	if err != nil {
		return err
	}
	if !f.keepsDir() {
		c.atEnd(func() error { return os.RemoveAll(dir) })
	}
	options := demo.Options{Dir: dir, Model: f.model, Worker: append([]string{self}, pathOf(worker)...), Out: c.out}
	if c.json {
		options.Out = screen.New(io.Discard)
	}
	if f.model == "" {
		demo.Introduce(options.Out, "The model is scripted, so no key is needed; --model uses a real one.")
	} else {
		demo.Introduce(options.Out, "The model is "+f.model+", which gets about 105 calls.")
	}
	if listener == nil {
		return c.runDemo(options, f.keepsDir())
	}
	return dashboard.Serve(c.ctx, dir, listener, c.err, func(url string) error {
		options.Dashboard = url
		return c.runDemo(options, f.keepsDir())
	})
}

// demoModel returns the model that "provider:name" names, or nil for an unknown provider.
func demoModel(fullName string) agent.Model {
	provider, name, _ := strings.Cut(fullName, ":")
	switch provider {
	case "openai":
		return openai.Model(name)
	case "anthropic":
		return anthropic.Model(name)
	case "gemini":
		return gemini.Model(name)
	}
	return nil
}

// checkDemoModel reports what is wrong with a "provider:name", such as a missing API key.
func checkDemoModel(fullName string) error {
	model := demoModel(fullName)
	if model == nil {
		return fmt.Errorf("%.80q is not openai:NAME, anthropic:NAME or gemini:NAME; "+
			"for a local server, also set OPENAI_BASE_URL", fullName)
	}
	return model.(interface{ Validate() error }).Validate()
}

// listenForDashboard returns nil without --ui.
func (c *command) listenForDashboard(f demoFlags) (net.Listener, error) {
	if !f.ui {
		if f.listen != "" {
			return nil, usagef("--listen is the dashboard's address: add --ui")
		}
		return nil, nil
	}
	address := cmp.Or(f.listen, dashboard.DefaultAddress)
	// The links that the demo prints sign in, so it keeps to the addresses of a server with no token.
	if server.CheckListen(address, server.Options{NoToken: true}) != nil {
		return nil, usagef("--listen: %q must be a loopback address and a port, such as 127.0.0.1:7420", address)
	}
	listener, err := new(net.ListenConfig).Listen(c.ctx, "tcp", address)
	if err != nil {
		return nil, problemf(exitFailed, "%w: choose another address with --listen", err)
	}
	c.atEnd(func() error {
		_ = listener.Close() // The server has closed it, if it started.
		return nil
	})
	return listener, nil
}

func (f demoFlags) makeDir() (string, error) {
	if f.dir == "" {
		return os.MkdirTemp("", "legion-demo-")
	}
	err := os.MkdirAll(f.dir, 0o700)
	entries, _ := os.ReadDir(f.dir)
	if err == nil && len(entries) > 0 {
		err = fmt.Errorf("%s is not empty", f.dir)
	}
	if err != nil {
		return "", usagef("--dir: %w: name a new or empty folder", err)
	}
	return filepath.Abs(f.dir)
}

// pathOf returns the arguments that select cmd.
func pathOf(cmd *cobra.Command) []string {
	if !cmd.HasParent() {
		return nil
	}
	return append(pathOf(cmd.Parent()), cmd.Name())
}

// demoResult is what demo --json prints.
type demoResult struct {
	demo.Summary
	// Dir is set if the folder is kept.
	Dir string `json:"dir,omitempty"`
}

func (c *command) runDemo(options demo.Options, keepsDir bool) error {
	summary, err := demo.Run(c.ctx, options)
	if err != nil && keepsDir {
		return problemOf(err).withNext(c.onDemoStore(options.Dir, "ls"))
	} else if err != nil {
		return err
	}
	if c.json {
		printed := demoResult{Summary: summary}
		if keepsDir {
			printed.Dir = options.Dir
		}
		printJSON(c, printed)
	}
	return demo.Conclude(options, summary, strings.Join(c.demoHints(options, keepsDir), "\n"))
}

// demoHints returns the lines that say what to try after the demo.
func (c *command) demoHints(options demo.Options, keepsDir bool) (hints []string) {
	if keepsDir {
		hints = append(hints,
			"Explore these runs, and "+filepath.Join(options.Dir, demo.Records)+":",
			"  "+c.onDemoStore(options.Dir, "ls"),
			"  "+c.onDemoStore(options.Dir, "show "+demo.FirstAgentID),
			"  "+c.onDemoStore(options.Dir, "tail "+demo.FirstAgentID+" --no-follow"))
	} else {
		hints = append(hints, "Explore these runs:   "+c.Name+" demo --keep")
		if options.Dashboard == "" {
			hints = append(hints, "Watch in a browser:   "+c.Name+" demo --ui")
		}
	}
	hints = append(hints, "Write your own agent: "+c.Name+" init")
	if strings.Contains(os.Args[0], "go-build") { // That is where go run keeps the program.
		hints = append(hints, "For those, install it: go install ./cmd/legion")
	}
	return hints
}

// onDemoStore returns a command line that works on the store in the demo's folder.
func (c *command) onDemoStore(dir, arguments string) string {
	return c.Name + " " + arguments + " --store " + screen.Quote("sqlite:"+filepath.Join(dir, demo.Database))
}
