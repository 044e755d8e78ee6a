package cli

import (
	"errors"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/cli/internal/screen"
)

// replayRequest is what the command line of replay asks for.
type replayRequest struct {
	files   []string
	stored  legion.CaseFilter
	options legion.ReplayOptions
	// save is the file or folder of --save.
	save string
}

func (p *program) replayCommand() *cobra.Command {
	var request replayRequest
	cmd := &cobra.Command{
		Use:   "replay [ID | FILE | FOLDER]...",
		Short: "Try recorded runs against today's code, and show where they differ",
		Long: "Try recorded runs against today's agents and workflows. Every result comes from the record: " +
			"no tool or step runs, and the store is only read. Without --live no model is asked.\n" +
			"It exits 0 if today's code makes the same calls, and 1 if not.",
		Args:              cobra.ArbitraryArgs,
		ValidArgsFunction: p.completeReplay(),
	}
	flags := cmd.Flags()
	flags.BoolVar(&request.options.Live, "live", false,
		"also put each recorded model step to today's model, which the provider charges for")
	flags.StringSliceVar(&request.options.AnyArguments, "any-arguments", nil,
		"with --live, compare the calls of this `TOOL` by name alone")
	flags.BoolVar(&request.stored.Open, "open", false, "replay the runs that have work left")
	flags.IntVar(&request.stored.Latest, "latest", 0, "replay the `N` newest runs")
	flags.StringVar(&request.stored.Agent, "agent", "",
		"with --open or --latest, only the runs of the agent or workflow with this `NAME`")
	flags.StringArrayVar(&request.stored.IDs, "id", nil, "replay the run with this `ID`, even if a file has that name")
	flags.StringVar(&request.save, "save", "",
		"replay nothing, but write the run to `FILE` as a case, or each run to a folder that ends in /")
	return p.withAction(cmd, func(c *command, args []string) error {
		request.addArguments(args)
		if err := request.check(cmd); err != nil {
			return err
		}
		if request.save != "" {
			return c.saveCases(request)
		}
		return c.replay(request)
	})
}

// completeReplay offers ids, and leaves it to the shell to offer files if none fits.
func (p *program) completeReplay() cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		ids, _ := p.completeID("")(cmd, nil, prefix)
		return ids, cobra.ShellCompDirectiveDefault
	}
}

// addArguments takes an argument for a path if there is such a file, or if it looks like one. Any other is an id.
func (r *replayRequest) addArguments(args []string) {
	for _, arg := range args {
		_, err := os.Stat(arg)
		if err == nil || strings.ContainsAny(arg, `/\`) || filepath.Ext(arg) == ".json" {
			r.files = append(r.files, arg)
		} else {
			r.stored.IDs = append(r.stored.IDs, arg)
		}
	}
}

// selects reports that the runs are chosen by a filter, and not named.
func (r *replayRequest) selects() bool { return r.stored.Open || r.stored.Latest > 0 }

func (r *replayRequest) check(cmd *cobra.Command) error {
	namesRuns := len(r.files)+len(r.stored.IDs) > 0
	switch {
	case cmd.Flags().Changed("latest") && r.stored.Latest < 1:
		return usagef("--latest is %d, but must be at least 1", r.stored.Latest)
	case namesRuns && (r.selects() || r.stored.Agent != ""):
		return usagef("name runs or select them with --open, --latest and --agent, but not both")
	case !namesRuns && !r.selects():
		return usagef("name a run or a case, or select runs with --open or --latest N").
			withNext(cmd.CommandPath() + " --help")
	case len(r.options.AnyArguments) > 0 && !r.options.Live:
		return usagef("--any-arguments needs --live")
	case !cmd.Flags().Changed("save"):
		return nil
	case r.save == "" || r.save == "-":
		return usagef("--save is %q, but must name a file, such as refund.json", r.save)
	case r.options.Live:
		return usagef("--save replays nothing, so it does not go with --live: save the case, and then replay the file")
	case len(r.files) > 0:
		return usagef("--save takes stored runs, and %s is a file: if it is an id too, give it with --id", r.files[0])
	case !r.savesToFolder() && len(r.stored.IDs) != 1:
		return usagef("a file holds one run: to save several, end --save with / to name a folder")
	}
	return nil
}

func (r *replayRequest) savesToFolder() bool {
	info, err := os.Stat(r.save)
	return os.IsPathSeparator(r.save[len(r.save)-1]) || (err == nil && info.IsDir())
}

// cases yields the runs of the request: those of files, and then the stored ones. For files alone it opens no store.
func (c *command) cases(request replayRequest) iter.Seq2[*legion.Case, error] {
	return func(yield func(*legion.Case, error) bool) {
		for recorded, err := range legion.CaseFiles(request.files...) {
			if !yield(recorded, err) || err != nil {
				return
			}
		}
		if len(request.stored.IDs) == 0 && !request.selects() {
			return
		}
		config, err := c.base()
		if err != nil {
			yield(nil, err)
			return
		}
		for recorded, err := range config.StoredCases(c.ctx, request.stored) {
			if errors.Is(err, legion.ErrNotFound) {
				err = problemf(exitNotFound, "%w (%s)", err, config.Store).withNext(c.commandLine("ls", ""))
			}
			if !yield(recorded, c.explainAbsentStore(config.Store, err)) {
				return
			}
		}
	}
}

func (c *command) replay(request replayRequest) error {
	if err := c.loadAgents(); err != nil {
		return err
	}
	config, err := c.buildForReplay(request)
	if err != nil {
		return err
	}
	if !c.json {
		request.options.OnRun = c.printReplay
	}
	report, err := config.Replay(c.ctx, c.cases(request), request.options)
	if err != nil {
		if report.Usage.Total() > 0 {
			c.err.Line("The replay had used %s.", spent(report.Usage))
		}
		return err
	}
	return c.reportReplays(report, request.options.Live)
}

// buildForReplay builds only the agents that the request is known to need, so that the others need no key or server.
// It reads every run that is named, so a mistake in the last is found before a model is paid for the first.
func (c *command) buildForReplay(request replayRequest) (legion.Config, error) {
	if request.selects() {
		return c.buildForSelection(request.stored.Agent)
	}
	var names []string
	hasWorkflow := false
	for recorded, err := range c.cases(request) {
		if err != nil {
			return legion.Config{}, err
		}
		hasWorkflow = hasWorkflow || recorded.HasWorkflow()
		if name := recorded.Agent(); c.defines(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	switch {
	case hasWorkflow:
		// A workflow's code can ask for any agent.
		return c.source.Build(c.ctx)
	case len(names) == 0:
		return c.base()
	default:
		return c.source.Build(c.ctx, names...)
	}
}

// buildForSelection builds what the runs of an agent or a workflow may need or, if name is empty, any run.
func (c *command) buildForSelection(name string) (legion.Config, error) {
	switch {
	case name != "" && !c.defines(name):
		return legion.Config{}, problemf(exitUndefined, "this program does not define %.80q. %s", name, c.knownAgents())
	case name == "" || len(c.source.WorkflowNames()) > 0:
		return c.source.Build(c.ctx)
	default:
		return c.source.Build(c.ctx, name)
	}
}

// savedCase is an item of what replay --save --json prints.
type savedCase struct {
	AgentID string `json:"agent_id"`
	File    string `json:"file"`
}

func (c *command) saveCases(request replayRequest) error {
	saved := []savedCase{}
	for recorded, err := range c.cases(request) {
		if err != nil {
			return err
		}
		file := request.save
		if request.savesToFolder() {
			file = filepath.Join(file, caseFileName(recorded.AgentID()))
		}
		if err := recorded.Save(file); err != nil {
			return err
		}
		saved = append(saved, savedCase{AgentID: recorded.AgentID(), File: file})
	}
	if len(saved) > 0 {
		c.hint("A case holds all that was said and done. Read it before you commit it.")
		defer c.hint("Next: %s", c.commandLine("replay", request.save))
	}
	result := struct {
		Saved []savedCase `json:"saved"`
	}{saved}
	return printResult(c, result, "Saved %s to %s.", screen.Count(len(saved), "case"), request.save)
}

// caseFileName returns a name that Windows takes, and that is not hidden. No id has a percent sign of its own.
func caseFileName(id string) string {
	if rest, isHidden := strings.CutPrefix(id, "."); isHidden {
		id = "%2E" + rest
	}
	return strings.ReplaceAll(id, ":", "%3A") + ".json"
}
