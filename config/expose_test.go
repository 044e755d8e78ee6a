package config_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/config"
)

func TestWhichAgentsAreExposedIsKnownWhileAnMCPServerIsDown(t *testing.T) {
	up := make(chan struct{})
	log := slog.New(slog.DiscardHandler)
	file := load(t, local+`store: "memory:"
agents:
  plain: {model: "local:m"}
  closed: {model: "local:m", expose: []}
  late: {model: "local:m", agents: [inner, clerk], tools: [slow]}
  inner: {model: "local:m"}
  clerk: {model: "local:m", expose: [chat]}
tools:
  slow: {mcp: {url: "`+serverAt(t, 1, up)+`"}}
`, config.Options{Logger: log})
	defer close(up)
	built, err := file.BuildAvailable(t.Context(), time.Millisecond)
	must(t, err)
	built.Logger = log
	rt, err := legion.Start(t.Context(), built)
	must(t, err)
	defer rt.Close()
	for name, want := range map[string]bool{"plain": true, "closed": false, "inner": false, "clerk": true} {
		if got, err := rt.Exposes(name, agent.DoorChat); got != want || err != nil {
			t.Errorf("%s: got %t, %v", name, got, err)
		}
	}
}

func TestNoneIsNeverTakenForAToken(t *testing.T) {
	t.Setenv("LEGION_TOKEN", "sesame")
	t.Setenv("LEGION_CHAT_TOKEN", "barley")
	got, err := load(t, "server: {token: None, chat_token: none}", config.Options{}).Server()
	if want := (config.Server{Listen: "127.0.0.1:7420", NoToken: true}); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	_, err = load(t, "server: {token: none}", config.Options{}).Server()
	wantMistakes(t, err, "1: server.token: it is none, so the chat token would keep nobody from anything")
}

func TestASwitchIsNeverTakenForAToken(t *testing.T) {
	for _, word := range []string{"false", "Off", "no", "0", "disabled", "true", `"null"`} {
		for key, variable := range map[string]string{"token": "LEGION_TOKEN", "chat_token": "LEGION_CHAT_TOKEN"} {
			t.Run(key+" "+word, func(t *testing.T) {
				wantRemedy := func(place, source string) {
					t.Helper()
					file, err := config.Load(write(t, source), config.Options{})
					if err == nil {
						_, err = file.Server()
					}
					if err == nil || !strings.Contains(err.Error(), place) ||
						!strings.Contains(err.Error(), key+": none") {
						t.Errorf("%s: got %v", source, err)
					}
				}
				wantRemedy("server."+key, "server: {"+key+": "+word+"}")
				t.Setenv("WORD", word)
				wantRemedy("server."+key, "server: {"+key+`: "${WORD}"}`)
				t.Setenv(variable, word)
				wantRemedy(variable, "server: {}")
			})
		}
	}
}
