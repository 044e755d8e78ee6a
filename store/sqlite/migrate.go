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
	err := db.transact(ctx, reading, func(t *tx) (err error) {
		found, err = t.schemaVersion()
		if err != nil || options.SkipMigrate || !needsUpgrade(found) {
			return err
		}
		// Look for older processes in a read first. One that is frozen in a write
		// would block the migration's own transaction, and no error could name it.
		return t.refuseRegistered(found)
	})
	if err != nil {
		return err
	}
	switch {
	case found == currentVersion:
		return nil
	case options.SkipMigrate:
		return &store.SchemaError{Found: found, Want: currentVersion}
	}
	err = db.transact(ctx, writing, func(t *tx) (err error) {
		found, err = t.migrate()
		return err
	})
	if err != nil || found != 1 {
		return err
	}
	// Version 1 left old copies of what it wrote in the file's free space, and its files cannot shrink.
	if err := db.rebuild(ctx); err != nil {
		db.log.Warn("text from before the upgrade can outlast its deletion until you VACUUM the store",
			"error", err)
	}
	return nil
}

// schemaVersion returns the schema's version, and refuses one that is newer than the program.
func (t *tx) schemaVersion() (int, error) {
	version, err := t.anySchemaVersion()
	if err == nil && version > currentVersion {
		return 0, &store.SchemaError{Found: version, Want: currentVersion}
	}
	return version, err
}

// anySchemaVersion returns the schema's version, even a newer one. It is 0 for a database without our tables.
func (c *conn) anySchemaVersion() (version int, err error) {
	var ours, hasVersionTable, looksLikeVersionOne bool
	_, err = c.row(`SELECT user_version,
			EXISTS (SELECT 1 FROM sqlite_schema WHERE name GLOB 'legion_*'),
			EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'legion_schema'),
			EXISTS (SELECT 1 FROM pragma_table_info('legion_processes') WHERE name = 'lease_ns')
		FROM pragma_user_version`, nil, &version, &ours, &hasVersionTable, &looksLikeVersionOne)
	switch {
	case err != nil:
		return 0, err
	case version < 0, version > 0 && !ours:
		return 0, errors.New("the database belongs to another program, which has set its user_version: " +
			"give Legion a file of its own")
	case version > 0:
		return version, nil
	// A file that was restored from a dump has lost its user_version.
	case hasVersionTable:
		_, err = c.row(`SELECT version FROM legion_schema`, nil, &version)
		return version, err
	case looksLikeVersionOne:
		return 1, nil
	}
	return 0, nil
}

// checkVersion refuses a schema that is not this program's. A write puts back a lost user_version.
func (t *tx) checkVersion() error {
	var found int
	if _, err := t.row(`PRAGMA user_version`, nil, &found); err != nil || found == currentVersion {
		return err
	}
	found, err := t.anySchemaVersion()
	switch {
	case err != nil:
		return err
	case found != currentVersion:
		return &store.SchemaError{Found: found, Want: currentVersion}
	case t.kind == writing:
		return t.exec(fmt.Sprintf(`PRAGMA user_version = %d`, found))
	}
	return nil
}

// migrate brings the schema up to date, and returns the version that it had.
// It reads that again, since a peer may have migrated in the meantime.
func (t *tx) migrate() (found int, err error) {
	if found, err = t.schemaVersion(); err != nil {
		return 0, err
	}
	if needsUpgrade(found) {
		if err := t.excludeOlder(found); err != nil {
			return 0, err
		}
	}
	for i, name := range migrations()[found:] {
		script, err := migrationFiles.ReadFile(name)
		if err != nil {
			return 0, err
		}
		version := found + i + 1
		if err := t.exec(fmt.Sprintf("%s\nPRAGMA user_version = %d", script, version)); err != nil {
			return 0, fmt.Errorf("migrate to schema version %d: %w", version, err)
		}
	}
	return found, nil
}
