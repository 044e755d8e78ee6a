package cli

import (
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/postgres"
	"github.com/legion-go/legion/store/sqlite"
)

func (p *program) backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy a SQLite store to a new file, even while it is in use",
		Long: "Copy a SQLite store, as it is at one moment, to a new file that only you can read. " +
			"Other processes can go on using the store. For PostgreSQL, use pg_dump.",
		Args:       takes("FILE"),
		SuggestFor: []string{"dump", "snapshot"},
	}
	return p.withAction(cmd, func(c *command, args []string) error { return c.backup(args[0]) })
}

func (c *command) backup(file string) error {
	if file == "" || file == "-" {
		return usagef("FILE is %q, but must name a new file, such as backup.db", file)
	}
	config, err := c.base()
	if err != nil {
		return err
	}
	switch st := config.Store.(type) {
	case *sqlite.Store:
		return c.backupSQLite(st, file)
	case *postgres.Store:
		return usagef("%s is a PostgreSQL store: back it up with pg_dump --format=custom", st)
	default:
		return usagef("%s is not a SQLite store, and this command copies no other kind", st)
	}
}

func (c *command) backupSQLite(st *sqlite.Store, file string) error {
	err := st.Backup(c.ctx, file)
	if _, absent := errors.AsType[*store.SchemaError](err); absent {
		return problemf(exitFailed, "there is nothing to back up: %s is not set up yet", st)
	}
	if errors.Is(err, fs.ErrExist) {
		return usagef("%w", err)
	}
	if err != nil {
		return err
	}
	info, err := os.Stat(file)
	if err != nil {
		return err
	}
	printed := backupResult{Backup: file, Store: st.String(), Bytes: info.Size()}
	return printResult(c, printed, "Copied %s to %s.", st, file)
}

// backupResult is what backup --json prints.
type backupResult struct {
	Backup string `json:"backup"`
	Store  string `json:"store"`
	Bytes  int64  `json:"bytes"`
}
