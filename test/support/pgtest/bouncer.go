package pgtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const bouncerConfig = `[databases]
* = host=%s port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
pool_mode = transaction
max_client_conn = 1000
auth_type = %s
auth_file = users
; Take server connections in turn, so that code which relies on keeping one fails.
server_round_robin = 1
server_login_retry = 1
`

// Bouncer starts PgBouncer in transaction mode in front of a database, and
// returns the URL of that database through it.
func Bouncer(t testing.TB, database string) string {
	t.Helper()
	program, err := find("PgBouncer", "pgbouncer", "/usr/sbin")
	check(t, err)
	target, err := pgconn.ParseConfig(database)
	check(t, err)

	var pooled string
	check(t, onFreePort(func(port int) error {
		w, err := newWorkspace()
		if err != nil {
			return err
		}
		pooled = through(t, database, loopback(port))
		if err := startBouncer(w, program, target, port, pooled); err != nil {
			log, _ := os.ReadFile(filepath.Join(w.dir, "log"))
			return errors.Join(fmt.Errorf("%w\n%s", err, log), w.Close())
		}
		t.Cleanup(func() { check(t, w.Close()) })
		return nil
	}))
	return pooled
}

func startBouncer(w *workspace, program string, target *pgconn.Config, port int, pooled string) error {
	auth := "md5"
	if target.Password == "" {
		auth = "trust"
	}
	quote := func(s string) string { return `"` + strings.ReplaceAll(s, `"`, `""`) + `"` }
	err := errors.Join(
		w.write("users", quote(target.User)+" "+quote(target.Password)+"\n"),
		w.write("pgbouncer.ini", fmt.Sprintf(bouncerConfig, target.Host, target.Port, port, auth)),
	)
	if err != nil {
		return err
	}
	if err := w.guard(`"$1" pgbouncer.ini >log 2>&1 & read _; kill -KILL $!; wait`, program); err != nil {
		return err
	}
	_, err = backoff.Retry(context.Background(),
		func() (struct{}, error) { return struct{}{}, execute(pooled, "SELECT") },
		backoff.WithBackOff(backoff.NewConstantBackOff(10*time.Millisecond)), backoff.WithMaxElapsedTime(patience/4))
	return err
}
