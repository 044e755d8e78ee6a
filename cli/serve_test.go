package cli_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/legion-go/legion"
)

// serve starts a server on a free port, and returns its address.
func (r *rig) serve() (*command, string) {
	c := r.start("", "serve", "--listen", "127.0.0.1:0", "--json")
	c.out.Await(r, "\n")
	return c, decode[struct{ Address string }](c).Address
}

func request(t testing.TB, method, url, token, body string) (int, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Close = true
	req.Header.Set("Content-Type", "application/json")
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(answer)
}

func TestServeListensThenRecovers(t *testing.T) {
	r := newRig(t)
	r.serving("server: {token: sesame}")
	r.interrupted("support", "hold", "c")
	r.heal()
	server, address := r.serve()
	server.err.Await(t, "recovered interrupted run")
	server.says("listening", address, "store=", "legion.db",
		"resuming 1 interrupted run(s)", "recovered interrupted run", "agent_id=c")

	if code, _ := request(t, "GET", "http://"+address+"/chat/c", "", ""); code != http.StatusUnauthorized {
		t.Errorf("without the token: %d", code)
	}
	_, served := request(t, "GET", "http://"+address+"/chat/c", "sesame", "")
	r.run(0, "show", "c", "--json").prints(strings.TrimSpace(served) + "\n")

	r.run(1, "serve", "--listen", address, "--store", "sqlite:second.db").says("--listen")
	server.interrupt()
	server.exits(0).says("shutting down")
	r.hasOnly("legion.db", "legion.db-locks", "legion.yaml")
}

func TestServeWithRecoveryOff(t *testing.T) {
	r := newRig(t)
	r.serving("recovery: false")
	r.interrupted("support", "hold", "c")
	r.heal()
	server, address := r.serve()
	code, body := request(t, "POST", "http://"+address+"/chat", r.token(), `{"agent":"support","message":"hi"}`)
	if code != http.StatusOK {
		t.Errorf("got %d: %s", code, body)
	}
	server.interrupt()
	server.exits(0)
	r.hasStatus("c", legion.Running)
}

func TestServeWarnsThatTheMemoryStoreKeepsNothing(t *testing.T) {
	r := newRig(t)
	r.serving("")
	for store, wantWarning := range map[string]bool{"memory:": true, "sqlite:kept.db": false} {
		server := r.start("", "serve", "--listen", "127.0.0.1:0", "--json", "--store", store)
		server.out.Await(t, "\n")
		server.interrupt()
		if log := server.exits(0).err.String(); strings.Contains(log, "nothing is kept") != wantWarning {
			t.Errorf("%s: %s", store, log)
		}
	}
}

func TestServeNamesTheAgentsThatUsersReach(t *testing.T) {
	r := newRig(t)
	r.serving("  payroll: {model: 'fake:m', expose: []}\nserver: {jwt: {secret: " + strings.Repeat("s", 32) + "}}")
	server, _ := r.serve()
	server.interrupt()
	_, rest, _ := strings.Cut(server.exits(0).err.String(), "can talk to these agents")
	if line, _, _ := strings.Cut(rest, "\n"); !strings.Contains(line, "support") || strings.Contains(line, "payroll") {
		t.Errorf("the log names %q", line)
	}
}
