//go:build unix

package upgrade

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/test/support/pgtest"
	"github.com/legion-go/legion/test/support/processtest"
)

// The exit codes of the two programs.
const (
	failed  = 1
	waiting = 6
)

func (s *site) says(output string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			s.Errorf("%q lacks %q", output, part)
		}
	}
}

// state returns what a program shows of a conversation, less who owns it: a migration forgets the dead.
func (s *site) state(program, id string) (state legion.State) {
	must(0, json.Unmarshal([]byte(s.run(0, program, "show", id, "--json")), &state))
	state.Owner = ""
	return state
}

func TestWhatTheReleasedProgramStoredInEveryStatusCarriesOn(t *testing.T) {
	onEachStore(t, func(s *site, _ bool) {
		old := func(code int, id, message string, flags ...string) {
			s.Helper()
			s.run(code, s.released, append([]string{"run", "a", message, "--id", id}, flags...)...)
		}
		must(0, os.WriteFile(filepath.Join(s.dir, "bad.png"), []byte("\x89PNG\r\n\x1a\n"), 0o600))
		old(failed, "image", "look", "--image", "bad.png")
		old(0, "image", "never mind")
		for range 3 {
			old(0, "long", strings.Repeat("x", 8000))
		}
		old(waiting, "approval", "call pay {}")
		old(waiting, "approval", "and another thing")
		old(waiting, "question", `call ask_human {"question":"Which?"}`)
		old(waiting, "doubt", "call charge {}")
		old(failed, "failed", "fail")
		old(failed, "deferred", "busy")
		killed := s.start(s.released, "run", "a", "call slow {}", "--id", "interrupted")
		receive(s, s.held)
		killed.kill()

		before := map[string]legion.State{}
		for _, id := range []string{
			"image", "long", "approval", "question", "doubt", "failed", "deferred", "interrupted",
		} {
			before[id] = s.state(s.released, id)
		}
		s.migrateOnceLeasesEnd()
		for id, want := range before {
			want.Unread = int64(len(want.Queued)) // The released program did not print this count.
			got := s.state(s.today, id)
			want.OpenTurn = got.OpenTurn // Nor did it print these, which are not stored.
			want.Stalled = got.Stalled
			want.Unowned = got.Unowned
			for i := range min(len(want.Pending), len(got.Pending)) {
				want.Pending[i].Agent = want.Agent
			}
			if want.Requests > 0 {
				// The migration takes the last change for the start of the wait.
				want.AskingSince = want.UpdatedAt.Truncate(time.Millisecond)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				s.Errorf("%s (-before +after):\n%s", id, diff)
			}
		}
		s.says(s.run(failed, s.released, "ls"), "upgrade the program")

		close(s.mended)
		asked := len(s.model.Requests())
		s.says(s.run(0, s.today, "run", "a", "hello", "--id", "image"), "hello")
		s.says(s.run(0, s.today, "run", "a", "hello", "--id", "long"), "hello")
		requests := s.model.Requests()[asked:]
		if len(requests) != 2 || !strings.Contains(string(requests[1].Body), "the gist") {
			s.Errorf("what version 1 had left out or summarised took %d requests", len(requests))
		}
		request := func(id string) string { return before[id].Pending[0].ID }
		s.says(s.run(0, s.today, "approve", "approval", "--request", request("approval")), "done")
		s.says(s.run(0, s.today, "answer", "question", "--request", request("question"), "The blue one"),
			"The blue one")
		s.says(s.run(0, s.today, "resolve", "doubt", "--request", request("doubt"), "--result", `"charged"`), "charged")
		s.says(s.run(0, s.today, "resume", "failed"), "fail")
		s.says(s.run(0, s.today, "recover", "deferred"), "busy")
		s.says(s.run(0, s.today, "recover", "interrupted"), "done")
		for id := range before {
			if got := s.state(s.today, id); got.Status != legion.Idle || got.Usage.CostUSD != nil {
				s.Errorf("%s is %s, with %+v", id, got.Status, got.Usage)
			}
		}
		for tool, want := range map[string]int{"slow": 2, "pay": 1, "charge": 1} {
			if calls, keys := s.callsOf(tool); calls != want || keys != 1 {
				s.Errorf("%s was called %d times, under %d keys", tool, calls, keys)
			}
		}
	})
}

func (s *site) wantRefusalNaming(p *process) {
	s.Helper()
	s.says(s.run(failed, s.today, "migrate"), fmt.Sprintf("pid %d on host %s", p.Process.Pid, must(os.Hostname())))
}

func TestTheUpgradeIsRefusedWhileTheReleasedProgramIsAlive(t *testing.T) {
	onEachStore(t, func(s *site, _ bool) {
		old := s.start(s.released, "run", "a", "call slow {}", "--id", "c")
		receive(s, s.held)
		s.wantRefusalNaming(old)
		s.says(s.run(failed, s.today, "serve", "--listen", "127.0.0.1:0"), "older process")

		close(s.mended)
		if err := old.Wait(); err != nil {
			s.Fatalf("the refusals disturbed the released program: %v", err)
		}
		s.says(s.run(0, s.today, "run", "a", "hello", "--id", "c"), "hello")
	})
}

func TestAReleasedProgramThatWasFrozenDuringTheUpgradeStartsNoStep(t *testing.T) {
	onEachStore(t, func(s *site, isPostgres bool) {
		old := s.start(s.released, "run", "a", "call slow {}", "--id", "c")
		receive(s, s.held)
		processtest.Freeze(s, old.Process)
		close(s.mended)
		if !isPostgres {
			// It holds its lock for as long as it exists.
			s.wantRefusalNaming(old)
			old.kill()
		}
		s.migrateOnceLeasesEnd()
		if isPostgres {
			// It wakes with its tool's result in hand, and the run still unclaimed.
			before := s.state(s.today, "c")
			must(0, old.Process.Signal(syscall.SIGCONT))
			old.awaitLine("cannot renew the lease")
			if after := s.state(s.today, "c"); after.Seq != before.Seq {
				s.Errorf("it wrote entries %d to %d", before.Seq+1, after.Seq)
			}
		}
		s.says(s.run(0, s.today, "recover", "c"), "done")
		if n := len(s.model.Requests()); n != 2 {
			s.Errorf("the model was asked %d times", n)
		}
	})
}

func TestEachRoleKeepsItsRightsAndGainsNone(t *testing.T) {
	needReleased(t)
	t.Parallel()
	url := pgtest.URL(t)
	s, admin := newSite(t, url), must(pgx.Connect(t.Context(), url))
	defer admin.Close(t.Context())
	app, other := "app_"+strings.ToLower(rand.Text()), "other_"+strings.ToLower(rand.Text())
	s.run(0, s.released, "migrate")
	must(admin.Exec(t.Context(), fmt.Sprintf(`CREATE ROLE %[1]s; CREATE ROLE %[2]s;
		REVOKE ALL ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC;
		GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO %[1]s;
		GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO %[1]s`, app, other)))
	defer func() {
		must(admin.Exec(t.Context(), fmt.Sprintf(`DROP OWNED BY %[1]s; DROP ROLE %[1]s, %[2]s`, app, other)))
	}()
	asApp := url + "&role=" + app

	s.says(s.run(failed, s.today, "migrate", "--store", asApp), "legion migrate", "owns the tables")
	s.run(0, s.today, "migrate")
	s.says(s.run(0, s.today, "run", "a", "hello", "--store", asApp), "hello")
	var callable int
	must(0, admin.QueryRow(t.Context(), `SELECT count(*) FROM pg_proc
		WHERE starts_with(proname, 'legion_') AND has_function_privilege($1, oid, 'EXECUTE')`, other).Scan(&callable))
	if callable != 0 {
		t.Errorf("a role with no rights can call %d functions", callable)
	}
}
