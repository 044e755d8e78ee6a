package stored

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/klauspost/compress/zstd"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/postgres"
	"github.com/legion-go/legion/store/sqlite"
	"github.com/legion-go/legion/test/support/pgtest"
)

// database is a real one, with a way to get all that it holds.
type database struct {
	store store.Store
	// pool is nil for SQLite.
	pool *pgxpool.Pool
	dump func() []byte
}

func onEachDatabase(t *testing.T, test func(*testing.T, database)) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		path := filepath.Join(t.TempDir(), "legion.db")
		test(t, database{store: sqlite.New(path), dump: func() (all []byte) {
			for _, file := range must(filepath.Glob(path + "*")) {
				data, _ := os.ReadFile(file) // One is the folder of locks.
				all = append(all, data...)
			}
			return all
		}})
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		t.Parallel()
		url := pgtest.URL(t)
		pool := must(pgxpool.New(context.Background(), url))
		t.Cleanup(pool.Close)
		test(t, database{store: postgres.New(pool), pool: pool, dump: func() []byte {
			return must(exec.CommandContext(t.Context(), filepath.Join(pgtest.Programs(t), "pg_dump"), url).Output())
		}})
	})
}

var (
	hexRun    = regexp.MustCompile(`(?:[0-9a-f]{2}){8,}`)
	zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}
)

// unpacked returns a dump, and all that comes of reading its hex and its zstd frames.
func unpacked(dump []byte) []byte {
	all := slices.Clone(dump)
	for _, run := range hexRun.FindAll(dump, -1) {
		all = append(all, must(hex.DecodeString(string(run)))...)
	}
	var frames bytes.Buffer
	decoder := must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)))
	defer decoder.Close()
	for _, rest := range bytes.Split(all, zstdMagic)[1:] {
		must(0, decoder.Reset(bytes.NewReader(slices.Concat(zstdMagic, rest))))
		_, _ = decoder.WriteTo(&frames) // It fails at whatever follows the frame.
	}
	return append(all, frames.Bytes()...)
}

// markersIn returns those that a dump has as they are, in hex or in base64, compressed or not.
func markersIn(dump []byte, markers []string) (found []string) {
	all := unpacked(dump)
	for _, marker := range markers {
		forms := []string{marker}
		for offset := range 3 {
			// The ends of the encoding depend on the bytes around the marker.
			encoded := base64.StdEncoding.EncodeToString([]byte(strings.Repeat(" ", offset) + marker))
			forms = append(forms, encoded[4:len(encoded)-4])
		}
		if slices.ContainsFunc(forms, func(form string) bool { return bytes.Contains(all, []byte(form)) }) {
			found = append(found, marker)
		}
	}
	return found
}
