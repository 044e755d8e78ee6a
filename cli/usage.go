package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// takes accepts exactly the arguments with these names.
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("missing %s", strings.Join(names[len(args):], " and "))
		case len(args) > len(names) && len(names) > 1:
			return fmt.Errorf("unexpected argument %.60q: put %s in quotes", args[len(names)], names[len(names)-1])
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %.60q", args[len(names)])
		}
		return nil
	}
}

func subcommandsOnly(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if args[0] == "version" && cmd.Flags().Lookup("version") != nil {
		return errors.New(`unknown command "version"; did you mean --version?`)
	}
	var names []string
	for _, sub := range cmd.Commands() {
		if slices.Contains(sub.SuggestFor, args[0]) {
			return fmt.Errorf("unknown command %q; did you mean %s?", args[0], sub.Name())
		}
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	return fmt.Errorf("unknown command %.60q%s", args[0], suggest(args[0], names))
}

// suggest returns "; did you mean …?" with the name that is nearest to word, or "" if none is near.
func suggest(word string, names []string) string {
	const (
		longestWord    = 100
		mostEdits      = 2
		shortestPrefix = 3
	)
	if len(word) > longestWord {
		return ""
	}
	var best string
	least := mostEdits + 1
	for _, name := range names {
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(name))
		isPrefix := len(word) >= shortestPrefix && strings.HasPrefix(name, word)
		lettersSwapped := distance == 2 && sameLetters(word, name)
		if isPrefix || lettersSwapped {
			distance = 1
		}
		if distance < least {
			best = name
			least = distance
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// checkBuiltIns has cobra's help and completion refuse a word that they do not know. Call it once root has its streams.
func (p *program) checkBuiltIns(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				topic, unknown, _ := root.Find(args)
				return subcommandsOnly(topic, unknown)
			}
		case "completion":
			cmd.Args = subcommandsOnly
			p.withAction(cmd, func(*command, []string) error { return cmd.Help() })
		}
	}
}

// explainFlag adds to the error for an unknown flag the one that was most likely meant.
func explainFlag(cmd *cobra.Command, err error) error {
	var unknown *pflag.NotExistError
	if !errors.As(err, &unknown) {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	short := unknown.GetSpecifiedShortnames()
	if short == "" {
		return fmt.Errorf("%w%s", err, suggest("--"+unknown.GetSpecifiedName(), names))
	}
	if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, "--"+short) }); i >= 0 {
		return fmt.Errorf("%w; did you mean %s?", err, names[i])
	}
	return fmt.Errorf("%w; flags have two dashes, and an argument that starts with a dash goes after --", err)
}

// reportMisuse reports a mistake in the command line, unless err is nil or has been reported.
func (p *program) reportMisuse(cmd *cobra.Command, err error) error {
	if err == nil || errors.As(err, new(reported)) {
		return err
	}
	// Parsing stops at the mistake, which may come before --json.
	flags := p.args
	if end := slices.Index(flags, "--"); end >= 0 {
		flags = flags[:end]
	}
	p.json = p.json || slices.Contains(flags, "--json") || slices.Contains(flags, "--json=true")
	return p.newCommand(cmd).report(usagef("%w", err).withNext(cmd.CommandPath() + " --help"))
}

// withAction makes action the body of cmd, and has cmd report its own errors.
func (p *program) withAction(cmd *cobra.Command, action action) *cobra.Command {
	cmd.SilenceErrors = true
	cmd.SilenceUsage = true
	check := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error { return p.reportMisuse(cmd, check(cmd, args)) }
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return p.reportMisuse(cmd, explainFlag(cmd, err))
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return p.newCommand(cmd).perform(action, args) }
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	return cmd
}
