package cli_test

import (
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	commandtool "github.com/legion-go/legion/tool/command"
)

func (r *rig) token() string {
	r.Helper()
	return strings.TrimSpace(r.run(0, "token").out.String())
}

func tokenFile() string { return filepath.Join(os.Getenv("XDG_STATE_HOME"), "legion", "token") }

func (r *rig) listAnswers(want int, address, token string) {
	r.Helper()
	if got, body := request(r, "GET", "http://"+address+"/chat", token, ""); got != want {
		r.Fatalf("got %d %s, want %d", got, body, want)
	}
}

func TestServeMakesATokenAndKeepsIt(t *testing.T) {
	r := newRig(t)
	r.serving("log: {level: debug}")
	first, address := r.serve()
	r.listAnswers(http.StatusUnauthorized, address, "")
	token := r.token()
	r.listAnswers(http.StatusOK, address, token)
	first.interrupt()
	first.exits(0).says(tokenFile())
	if said := first.out.String() + first.err.String(); len(token) < 26 || strings.Contains(said, token) {
		t.Errorf("the token %q is short, or was printed: %s", token, said)
	}
	if info, err := os.Stat(tokenFile()); err != nil || (info.Mode() != 0o600 && runtime.GOOS != "windows") {
		t.Errorf("the token's file: %v, %v", info, err)
	}

	_, address = r.serve()
	r.listAnswers(http.StatusOK, address, token)
}

func TestAChatTokenAloneLeavesTheOperatorAToken(t *testing.T) {
	r := newRig(t)
	r.serving("server: {chat_token: barley}")
	_, address := r.serve()
	r.listAnswers(http.StatusForbidden, address, "barley")
	r.listAnswers(http.StatusOK, address, r.token())
}

func TestCommandsThatStartAtOnceAgreeOnTheToken(t *testing.T) {
	r := newRig(t)
	var all []*command
	for range 16 {
		all = append(all, r.start("", "token"))
	}
	for _, c := range all {
		c.exits(0).prints(r.read(tokenFile()))
	}
	if files, _ := os.ReadDir(filepath.Dir(tokenFile())); len(files) != 1 {
		t.Errorf("the token's folder has %v", files)
	}
}

func TestWhereTheTokenIsKept(t *testing.T) {
	r := newRig(t)
	r.serving("")
	setHome := func(home string) {
		t.Setenv("HOME", home)
		t.Setenv("USERPROFILE", home)
	}
	t.Setenv("XDG_STATE_HOME", "relative")
	for _, home := range []string{"", ".", filepath.Join(os.DevNull, "home")} {
		setHome(home)
		r.run(2, "serve", "--listen", "127.0.0.1:0").says("LEGION_TOKEN")
	}
	r.hasOnly("legion.yaml")

	home, service := t.TempDir(), t.TempDir()
	setHome(home)
	r.run(0, "token").prints(r.read(filepath.Join(home, ".local", "state", "legion", "token")))
	t.Setenv("STATE_DIRECTORY", service)
	r.run(0, "token").prints(r.read(filepath.Join(service, "token")))
}

func TestATokenFileThatCannotBeTrustedIsRefused(t *testing.T) {
	r := newRig(t)
	r.serving("")
	token := r.token()
	r.write(tokenFile(), "\n")
	r.run(2, "serve", "--listen", "127.0.0.1:0").says(tokenFile(), "delete it")
	if runtime.GOOS == "windows" {
		return
	}
	r.write(tokenFile(), token)
	if err := os.Chmod(tokenFile(), 0o644); err != nil {
		t.Fatal(err)
	}
	r.run(2, "serve", "--listen", "127.0.0.1:0").says("other users", tokenFile(), "delete it")
}

func TestAConfiguredTokenNeedsNoFile(t *testing.T) {
	r := newRig(t)
	r.serving("")
	r.run(0, "check")
	t.Setenv("LEGION_TOKEN", "sesame")
	r.run(0, "token", "--json").prints(`{"token":"sesame"}` + "\n")
	for _, value := range []string{"", " \n", "none"} {
		t.Setenv("LEGION_TOKEN", value)
		r.run(2, "serve", "--listen", "127.0.0.1:0").says("LEGION_TOKEN")
	}
	if _, err := os.Stat(tokenFile()); err == nil {
		t.Error("a token was made")
	}
}

func TestTokenNoneServesOnlyThisMachine(t *testing.T) {
	r := newRig(t)
	r.serving("server: {token: none}")
	_, address := r.serve()
	r.listAnswers(http.StatusOK, address, "")
	r.run(2, "serve", "--listen", "0.0.0.0:0").says("other machines")
	r.run(2, "token").says("token: none")
}

func TestACommandThatPrintsTheMadeTokenDoesNotGiveItAway(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no cat")
	}
	r := newRig(t)
	r.serving("")
	r.token()
	tool, err := commandtool.Tool("read", "", nil, commandtool.Command{Args: []string{"cat", tokenFile()}})
	if err != nil {
		t.Fatal(err)
	}
	out, err := tool.Run(t.Context(), []byte("{}"))
	if err != nil || !strings.HasPrefix(string(out.Value), `"[redacted]`) {
		t.Errorf("got %s, %v", out.Value, err)
	}
}
