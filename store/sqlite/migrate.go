package sqlite

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/legion-go/legion/store"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrations names the files in order. A schema's version is how many it has had.
func migrations() []string {
	names, _ := fs.Glob(migrationFiles, "migrations/*.sql") // Only a bad pattern fails.
	return names
}

var currentVersion = len(migrations())

// prepare checks the schema, and brings it up to date if it may.
func (db *database) prepare(ctx context.Context, options store.OpenOptions) error {
	var found int
	if err := db.transact(ctx, reading, func(t *tx) (err error) {
		found, err = t.schemaVersion()
		if err != nil || options.SkipMigrate || !needsUpgrade(found) {
			return err
		}
		// An older process that is frozen in a write would keep the migration from naming it.
		return t.refuseRegistered(found)
	}); err != nil {
		return err
	}
	want := currentVersion
	if options.SkipMigrate {
		if found < want {
			return &store.SchemaError{Found: found, Want: want}
		}
		return nil
	}
	if err := db.pools[writing].use(ctx, func(c *conn) error { return c.useWAL(ctx) }); err != nil || found == want {
		return err
	}
	return db.transact(ctx, writing, (*tx).migrate)
}

// useWAL lasts as long as the file. It cannot run inside a transaction.
func (c *conn) useWAL(ctx context.Context) error {
	// The size applies only to an empty file. Entries of about 1.1 kB fill
	// 94% of such a page, and 80% of one of the default size.
	return c.patiently(ctx, `PRAGMA page_size = 8192; PRAGMA journal_mode = WAL`)
}

// schemaVersion refuses a schema that no migration could make usable.
func (t *tx) schemaVersion() (version int, err error) {
	var ours bool
	_, err = t.row(
		`SELECT user_version, EXISTS (SELECT 1 FROM sqlite_schema WHERE name GLOB 'legion_*') FROM pragma_user_version`,
		nil, &version, &ours)
	switch want := currentVersion; {
	case err != nil:
		return 0, err
	case version < 0 || version > 0 && !ours:
		return 0, errors.New("the database belongs to another program, which has set its user_version: give Legion a file of its own")
	case version > want:
		return 0, &store.SchemaError{Found: version, Want: want}
	}
	return version, nil
}

// checkVersion refuses a schema that is not this program's.
func (t *tx) checkVersion() error {
	var found int
	if _, err := t.row(`PRAGMA user_version`, nil, &found); err != nil {
		return err
	}
	if found != currentVersion {
		return &store.SchemaError{Found: found, Want: currentVersion}
	}
	return nil
}

// migrate reads the version again, since a peer may have got there first.
func (t *tx) migrate() error {
	version, err := t.schemaVersion()
	if err != nil {
		return err
	}
	if needsUpgrade(version) {
		if err := t.excludeOlder(version); err != nil {
			return err
		}
	}
	for _, name := range migrations()[version:] {
		script, err := migrationFiles.ReadFile(name)
		if err != nil {
			return err
		}
		version++
		if err := t.exec(fmt.Sprintf("%s\nPRAGMA user_version = %d", script, version)); err != nil {
			return fmt.Errorf("migrate to schema version %d: %w", version, err)
		}
	}
	return nil
}
