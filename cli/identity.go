package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/cli/internal/screen"
)

// identityFlags are --tenant, --user and --label.
type identityFlags struct {
	who    legion.Identity
	labels map[string]string
}

// add adds the flags to a command. Each usage goes on from "the TENANT", "the USER" or "a label".
func (f *identityFlags) add(cmd *cobra.Command, usage string) {
	f.addIdentity(cmd, usage)
	cmd.Flags().Var((*labelsFlag)(&f.labels), "label", "a label, as `NAME=VALUE`, "+usage+" (repeatable)")
}

func (f *identityFlags) addIdentity(cmd *cobra.Command, usage string) {
	cmd.Flags().Var((*nameFlag)(&f.who.Tenant), "tenant", "the `TENANT` "+usage)
	cmd.Flags().Var((*nameFlag)(&f.who.User), "user", "the `USER` "+usage)
}

// nameFlag is a tenant or a user. It refuses an empty one, which most often comes from a variable that is not set.
type nameFlag string

func (n *nameFlag) String() string { return string(*n) }
func (n *nameFlag) Type() string   { return "string" }

func (n *nameFlag) Set(name string) error {
	switch {
	case name == "":
		return usagef("it is empty: give a name, or leave the flag out")
	case *n != "":
		return usagef("the flag takes one name, and is given twice")
	}
	*n = nameFlag(name)
	return nil
}

type labelsFlag map[string]string

func (l *labelsFlag) String() string { return labelsText(*l) }
func (l *labelsFlag) Type() string   { return "stringArray" }

func (l *labelsFlag) Set(pair string) error {
	name, value, hasValue := strings.Cut(pair, "=")
	if !hasValue || name == "" {
		return usagef("it is not NAME=VALUE")
	}
	if _, isTaken := (*l)[name]; isTaken {
		return usagef("that label is given twice")
	}
	if *l == nil {
		*l = labelsFlag{}
	}
	(*l)[name] = value
	return nil
}

// labelsText returns labels as in "plan=gold region='north east'", safe to show.
func labelsText(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, name+"="+screen.Quote(labels[name]))
	}
	return screen.Visible(strings.Join(pairs, " "))
}

// identityFields are the names under which identityValues are shown.
var identityFields = []string{"tenant", "user", "labels"}

// identityValues returns them safe to show. Invisible characters are spelt out, so no name passes for another.
func identityValues(tenant, user string, labels map[string]string) []string {
	return []string{screen.Visible(tenant), screen.Visible(user), labelsText(labels)}
}

// printIdentity prints those of the values that are not empty.
func printIdentity(field func(name, value string), values []string) {
	for i, value := range values {
		if value != "" {
			field(identityFields[i], value)
		}
	}
}

// withIdentities adds, before a table's last column, one for each of identityFields that any row has a value for.
func withIdentities(header []string, rows [][]screen.Cell, values [][]string) ([]string, [][]screen.Cell) {
	const widest = 60
	for i, field := range identityFields {
		if !slices.ContainsFunc(values, func(ofRow []string) bool { return ofRow[i] != "" }) {
			continue
		}
		at := len(header) - 1
		header = slices.Insert(header, at, strings.ToUpper(field))
		for r := range rows {
			rows[r] = slices.Insert(rows[r], at, screen.Cell{Text: screen.Line(values[r][i], widest)})
		}
	}
	return header, rows
}

func (p *program) assignCommand() *cobra.Command {
	var f identityFlags
	cmd := &cobra.Command{
		Use:   "assign ID [--tenant TENANT] [--user USER]",
		Short: "Give an identity, once, to a conversation that has none",
		Long: "Give an identity, once, to a conversation or a workflow that has none. It keeps its id.\n" +
			"Its forks get the identity too, since they hold copies of its history.",
		Args:              takes("ID"),
		ValidArgsFunction: p.completeID(""),
	}
	f.addIdentity(cmd, "that it is to belong to")
	return p.withAction(cmd, func(c *command, args []string) error {
		if f.who.IsZero() {
			return usagef("give --tenant, --user or both")
		}
		ids, err := locate(c, func(s openedStore) ([]string, error) { return s.Assign(c.ctx, args[0], f.who) })
		if err != nil {
			return err
		}
		words := ids[0] + " belongs to " + describeSelector(f.selector()) + "."
		if forks := ids[1:]; len(forks) > 0 {
			words += " So do its forks: " + strings.Join(forks, ", ") + "."
		}
		return printResult(c, struct {
			Assigned []string `json:"assigned"`
		}{ids}, "%s", words)
	})
}
