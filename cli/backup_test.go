//go:build unix

package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/legion-go/legion/test/support/pgtest"
)

func TestBackup(t *testing.T) {
	r := newRig(t)
	r.run(1, "backup", "b.db").says("nothing to back up", "legion.db")
	r.run(2, "backup", "b.db", "--store", "postgres://u:p@127.0.0.1:1/d").says("pg_dump")
	r.run(2, "backup", "b.db", "--store", "memory:").says("not a SQLite store")
	r.run(2, "backup", "-").says("must name a new file")
	r.hasOnly("legion.yaml")

	r.run(0, "run", "support", "hello", "--id", "c")
	got := decode[struct {
		Backup string
		Bytes  int
	}](r.run(0, "backup", "b.db", "--json"))
	if got.Backup != "b.db" || got.Bytes != len(r.read("b.db")) {
		t.Errorf("got %+v, want the name and size of b.db", got)
	}
	r.run(0, "show", "c", "--store", "sqlite:b.db").shows("echo: hello")
	r.run(2, "backup", "b.db").says("already exists")
}

// backupPage runs the commands of docs/backup.md.
type backupPage struct {
	*rig
	text string
	// path is where the shell finds programs. It has the test binary as legion.
	path string
}

func newBackupPage(t *testing.T) backupPage {
	text, err := os.ReadFile("../docs/backup.md")
	if err != nil {
		t.Fatal(err)
	}
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	if err := os.Symlink(program, filepath.Join(bin, "legion")); err != nil {
		t.Fatal(err)
	}
	return backupPage{newRig(t), string(text), bin + ":" + os.Getenv("PATH")}
}

// follow runs the first block of commands under a heading, and returns what they print.
func (p backupPage) follow(heading string) string {
	p.Helper()
	_, section, _ := strings.Cut(p.text, "\n## "+heading+"\n")
	_, script, found := strings.Cut(section, "```sh\n")
	if !found {
		p.Fatalf("the page has no commands under %q", heading)
	}
	script, _, _ = strings.Cut(script, "```")
	shell := exec.CommandContext(p.Context(), "sh", "-ec", script)
	shell.Env = append(os.Environ(), "PATH="+p.path, asProgram+"=1", "GORACE=atexit_sleep_ms=0")
	out, err := shell.CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", heading, err, out)
	}
	return string(out)
}

// backUpAndRestore takes a backup beside a running server, with one run that waits for approval,
// and restores it after more work. It returns that run's request.
func (p backupPage) backUpAndRestore(kind string) (request string) {
	p.serving("server: {token: sesame}")
	request = p.waiting("earlier", "call pay {}")
	server, _ := p.serve()
	p.follow("Back up " + kind)
	p.run(0, "run", "support", "hello", "--id", "later")
	server.interrupt()
	server.exits(0)

	listed := p.follow("Restore " + kind)
	if !strings.Contains(listed, "earlier") || strings.Contains(listed, "later") {
		p.Errorf("want only the conversation from before the backup, got:\n%s", listed)
	}
	return request
}

func TestTheBackupPageOnSQLite(t *testing.T) {
	p := newBackupPage(t)
	if err := os.WriteFile("legion.db.bak", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	request := p.backUpAndRestore("SQLite")
	if _, err := os.Stat("legion.db.bak"); err != nil {
		t.Errorf("the restore moved another backup: %v", err)
	}
	p.run(0, "approve", "earlier", "--request", request).shows("paid")
}

func TestTheBackupPageOnPostgreSQL(t *testing.T) {
	url := pgtest.NewCluster(t).URL()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if _, err := conn.Exec(t.Context(), "CREATE DATABASE app"); err != nil {
		t.Fatal(err)
	}
	p, server := newBackupPage(t), conn.Config()
	p.path = pgtest.Programs(t) + ":" + p.path
	t.Setenv("PGHOST", server.Host)
	t.Setenv("PGPORT", fmt.Sprint(server.Port))
	t.Setenv("PGUSER", server.User)
	t.Setenv("PGPASSWORD", server.Password)
	t.Setenv("LEGION_STORE", "postgres:///app")

	request := p.backUpAndRestore("PostgreSQL")
	p.run(0, "approve", "earlier", "--request", request, "--store", "postgres:///app_restored").shows("paid")
}

func TestServeAcceptsNothingOnceItsFileIsRemoved(t *testing.T) {
	r := newRig(t)
	r.serving("server: {token: sesame}")
	server, address := r.serve()
	server.says("store=sqlite:", "legion.db")
	if err := os.Remove("legion.db"); err != nil {
		t.Fatal(err)
	}
	chat, _ := request(t, "POST", "http://"+address+"/chat", "sesame", `{"agent":"support","message":"hi"}`)
	ready, _ := request(t, "GET", "http://"+address+"/ready", "", "")
	if chat != http.StatusServiceUnavailable || ready != http.StatusServiceUnavailable {
		t.Errorf("/chat answers %d and /ready %d, want 503 from both", chat, ready)
	}
	server.says("level=ERROR", "legion.db was removed")
}
