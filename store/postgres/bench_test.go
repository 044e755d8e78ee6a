package postgres_test

import (
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/test/support/pgtest"
)

// entry is 1.1 kB that do not compress.
func entry() []byte {
	b := make([]byte, 1100)
	rand.Read(b)
	return b
}

// bare is the least that a fenced group commit can be.
const bare = `
	WITH moved AS (
		UPDATE heads h SET seq = w.seq, execution = w.execution
		FROM unnest($1::uuid[], $2::bigint[], $3::bigint[], $4::bytea[], $5::bytea[])
			w (uid, epoch, seq, execution, body)
		WHERE h.uid = w.uid AND h.epoch = w.epoch RETURNING w.uid, w.seq, w.body
	) INSERT INTO journal SELECT * FROM moved`

// BenchmarkCommit runs Commit and the bare statement in turn. of-bare is the ratio of their rates.
func BenchmarkCommit(b *testing.B) {
	for _, size := range []int{1, 64, 256} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			url := pgtest.URL(b)
			f, body := open(b, newPool(b, url)), entry()
			writes := make([]store.Write, size)
			for i := range writes {
				writes[i] = f.start(fmt.Sprint(i), body)
			}
			floor := newFloor(f, url)

			var ours, theirs time.Duration
			for b.Loop() {
				start := time.Now()
				answers, err := f.Commit(b.Context(), writes)
				ours += time.Since(start)
				ok(b, err)
				start = time.Now()
				commitBare(b, floor, writes)
				theirs += time.Since(start)
				for i := range writes {
					ok(b, answers[i].Err)
					writes[i] = next(writes[i], body)
				}
			}
			b.ReportMetric(float64(ours.Nanoseconds())/float64(b.N), "ns/op")
			b.ReportMetric(float64(theirs)/float64(ours), "of-bare")
		})
	}
}

func newFloor(f fixture, url string) *pgxpool.Pool {
	f.exec(`CREATE TABLE heads (uid uuid PRIMARY KEY, epoch bigint, seq bigint, execution bytea) WITH (fillfactor = 40);
		CREATE TABLE journal (uid uuid, seq bigint, body bytea, PRIMARY KEY (uid, seq));
		INSERT INTO heads SELECT uid, epoch, 0 FROM legion_agents`)
	return newPool(f.t, url, func(c *pgxpool.Config) {
		c.ConnConfig.RuntimeParams["enable_seqscan"] = "off"
		c.ConnConfig.RuntimeParams["plan_cache_mode"] = "force_generic_plan"
	})
}

func commitBare(b *testing.B, pool *pgxpool.Pool, writes []store.Write) {
	n := len(writes)
	uids := make([][16]byte, n)
	epochs := make([]int64, n)
	seqs := make([]int64, n)
	executions := make([][]byte, n)
	bodies := make([][]byte, n)
	for i, w := range writes {
		c := w.Changes[0]
		uids[i], epochs[i], seqs[i], executions[i], bodies[i] = c.UID, w.Epoch, c.Seq, c.Execution, c.Entries[0]
	}
	tag, err := pool.Exec(b.Context(), bare, uids, epochs, seqs, executions, bodies)
	ok(b, err)
	equal(b, "rows", tag.RowsAffected(), int64(n))
}

// BenchmarkPost posts messages that each create and claim a root.
func BenchmarkPost(b *testing.B) {
	for _, size := range []int{1, 64, 1000} {
		for _, caller := range []string{"", "someone"} {
			b.Run(fmt.Sprintf("%d/caller=%s", size, caller), func(b *testing.B) {
				f, process := open(b, newPool(b, pgtest.URL(b))), uuid.New()
				posts := make([]store.Post, size)
				for b.Loop() {
					for i := range posts {
						posts[i] = claiming(uuid.NewString(), process)
						posts[i].Quotas = []store.Quota{
							{Account: store.Account{Caller: caller}, Window: time.Hour},
						}
					}
					ok(b, post(b, f, posts...)[0].Err)
				}
			})
		}
	}
}
