package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/legion-go/legion/cli/internal/demo"
	"github.com/legion-go/legion/cli/internal/screen"
)

type demoFlags struct {
	dir, model, listen string
	keep, ui           bool
}

func (p *program) demoCommand() *cobra.Command {
	var f demoFlags
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Kill agents in the middle of their work, and watch them finish it",
		Long:  "Kill agents in the middle of their work, and watch them finish it.\nIt needs no key, configuration or service.",
		Args:  takes(),
	}
	cmd.Flags().BoolVar(&f.keep, "keep", false, "keep the temporary folder, to explore with ls and show")
	cmd.Flags().StringVar(&f.dir, "dir", "", "work in this new or empty `FOLDER`, and keep it")
	cmd.Flags().StringVar(&f.model, "model", "", "use a real model, `PROVIDER:NAME` with openai, anthropic or gemini, for about 105 calls")
	cmd.Flags().BoolVar(&f.ui, "ui", false, "watch the runs in the dashboard, and approve the refund there")
	cmd.Flags().StringVar(&f.listen, "listen", "", "the dashboard's `HOST:PORT` (default a free port on 127.0.0.1)")
	worker := p.does(&cobra.Command{Use: "worker JOB", Hidden: true, Args: takes("JOB")}, func(c *call, args []string) error {
		return demo.Work(c.ctx, args[0], c.cmd.InOrStdin(), c.out, c.err)
	})
	cmd.AddCommand(worker)
	return p.does(cmd, func(c *call, _ []string) error { return c.demo(f, worker) })
}

func (c *call) demo(f demoFlags, worker *cobra.Command) error {
	if c.cmd.Flags().Changed("model") {
		if err := demo.CheckModel(f.model); err != nil {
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
	kept := dir
	if !f.keep && f.dir == "" {
		kept = ""
		c.atEnd(func() error { return os.RemoveAll(dir) })
	}
	c.introduce(f.model)
	options := demo.Options{Dir: dir, Model: f.model, Worker: append([]string{self}, pathOf(worker)...), Say: c.say}
	if listener == nil {
		return c.tour(options, kept)
	}
	return c.withDashboard(dir, listener, func(url string) error {
		options.Dashboard = url
		return c.tour(options, kept)
	})
}

func (c *call) tour(options demo.Options, kept string) error {
	summary, err := demo.Run(c.ctx, options)
	if err != nil && kept != "" {
		return problemOf(err).then(c.explore(kept, "ls", ""))
	} else if err != nil {
		return err
	}
	return c.conclude(summary, options, kept)
}

// pathOf returns the arguments that select cmd.
func pathOf(cmd *cobra.Command) []string {
	if !cmd.HasParent() {
		return nil
	}
	return append(pathOf(cmd.Parent()), cmd.Name())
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

func (c *call) introduce(model string) {
	about := "The model is scripted, so no key is needed; --model uses a real one."
	if model != "" {
		about = "The model is " + model + ", which gets about 105 calls."
	}
	c.say(demo.Line{Kind: demo.Heading, Text: "Legion: kill the process, and the agents finish their work"})
	c.say(demo.Line{Kind: demo.Prose, Text: "The processes, the kills and the SQLite file are real. The shop is not.\n" + about})
}

func (c *call) conclude(summary demo.Summary, options demo.Options, kept string) error {
	if c.json {
		printJSON(c, struct {
			demo.Summary
			Dir string `json:"dir,omitempty"`
		}{summary, kept})
	}
	if !summary.OK {
		err := errors.New("the records do not bear out every claim")
		if options.Model != "" {
			err = fmt.Errorf("%w; %s may have made other calls than it was asked for: look with --keep, or leave --model out", err, options.Model)
		}
		return err
	}
	kills := 0
	for _, act := range summary.Acts {
		kills += len(act.Killed)
	}
	c.say(demo.Line{Kind: demo.Heading, Text: fmt.Sprintf("%d kills, and no finished step ran twice.", kills)})
	next := "Explore these runs:   " + c.Name + " demo --keep"
	if options.Dashboard == "" {
		next += "\nWatch in a browser:   " + c.Name + " demo --ui"
	}
	if kept != "" {
		next = strings.Join([]string{"Explore these runs, and " + filepath.Join(kept, demo.Records) + ":",
			"  " + c.explore(kept, "ls", ""), "  " + c.explore(kept, "show", summary.Acts[0].AgentID), "  " + c.explore(kept, "tail", summary.Acts[0].AgentID+" --no-follow")}, "\n")
	}
	next += "\nWrite your own agent: " + c.Name + " init"
	if strings.Contains(os.Args[0], "go-build") { // That is where go run keeps it.
		next += "\nFor those, install it: go install ./cmd/legion"
	}
	c.say(demo.Line{Kind: demo.Prose, Text: next})
	return nil
}

func (c *call) explore(dir, verb, arguments string) string {
	return strings.TrimSpace(c.Name+" "+verb+" "+arguments) + " --store " + screen.Quote("sqlite:"+filepath.Join(dir, demo.Database))
}
