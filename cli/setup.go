package cli

import (
	"cmp"
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/legion-go/legion/config"
	"github.com/legion-go/legion/store"
)

//go:embed starter.yaml
var starter []byte

func (p *program) initCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "init", Short: "Write a starter " + defaultConfig, Args: takes()}
	return p.withAction(cmd, func(c *command, _ []string) error { return c.writeStarter() })
}

// initResult is what init --json prints.
type initResult struct {
	Config string   `json:"config"`
	Next   []string `json:"next"`
}

func (c *command) writeStarter() error {
	file, err := os.OpenFile(c.configPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return usagef("%s already exists, and is left as it is: name another file with --config", c.configPath)
	} else if err != nil {
		return usagef("%w", err)
	}
	_, err = file.Write(starter)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(c.configPath))
	}
	check := c.commandLine("check", "", "--live")
	run := c.commandLine("run", "assistant", `"Hello"`)
	return printResult(c, initResult{Config: c.configPath, Next: []string{check, run}},
		"Wrote %s. Next, set OPENAI_API_KEY, or choose another model in the file. Then:\n  %s\n  %s",
		c.configPath, check, run)
}

func (p *program) schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of " + defaultConfig + ", for editors",
		Args:  takes(),
	}
	return p.withAction(cmd, func(c *command, _ []string) error {
		c.out.Line("%s", strings.TrimSpace(string(config.Schema())))
		return nil
	})
}

func (p *program) migrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Create the tables of each store, or bring them up to date",
		Args:  takes(),
	}
	return p.withAction(cmd, func(c *command, _ []string) error { return c.migrate() })
}

func (c *command) migrate() error {
	base, err := c.base()
	if err != nil {
		return err
	}
	var migrated []string
	for _, st := range stores(base) {
		if err := st.Open(c.ctx, store.OpenOptions{Logger: cmp.Or(base.Logger, c.logger.Load())}); err != nil {
			return err
		}
		c.atEnd(st.Close)
		migrated = append(migrated, st.String())
	}
	return printResult(c, struct {
		Migrated []string `json:"migrated"`
	}{migrated}, "Up to date: %s", strings.Join(migrated, ", "))
}
