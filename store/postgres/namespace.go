package postgres

import (
	"crypto/rand"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

// namespace keeps one schema's tables, advisory locks and notices apart from
// those of others in the database.
type namespace struct {
	// quoted is the schema's name, ready to be put into SQL.
	quoted string
	// salt is mixed into the keys of advisory locks.
	salt int64
	// channel is the name under which notices are sent with NOTIFY.
	channel string
}

func newNamespace(schema string) namespace {
	hash := fnv.New64a()
	hash.Write([]byte("legion " + schema))
	salt := int64(hash.Sum64() >> 1)
	return namespace{quoted: pgx.Identifier{schema}.Sanitize(), salt: salt, channel: fmt.Sprintf("legion_%x", salt)}
}

func (n namespace) qualify(sql string) string { return strings.ReplaceAll(sql, "{schema}", n.quoted) }

// plans makes a function plan each of its statements once per server
// connection, for large tables. Unlike a bitmap scan, a plain index scan marks
// the dead entries that it meets, so that the next one skips them.
const plans = "SET enable_seqscan = off SET enable_bitmapscan = off " +
	"SET plan_cache_mode = force_generic_plan SET jit = off"

// expand replaces the placeholders in the text of a migration.
func (n namespace) expand(sql string) string {
	return strings.NewReplacer(
		"{schema}", n.quoted,
		"{salt}", strconv.FormatInt(n.salt, 10),
		"{channel}", n.channel,
		"{plans}", plans,
		"$body$", "$body"+rand.Text()+"$", // A random tag, so that no schema's name can end the quoted body.
	).Replace(sql)
}
