package config_test

import (
	"testing"
	"time"

	"github.com/legion-go/legion/config"
)

func TestVariablesStayOneValue(t *testing.T) {
	const awkward = "a: [b\n- \"c\" # ${N}"
	for name, value := range map[string]string{"TEXT": awkward, "N": "7", "YES": "true", "EMPTY": ""} {
		t.Setenv(name, value)
	}
	built := build(t, local+`lease: ${N}s
agents:
  a:
    model: ${MODEL:-local:m}
    instructions: ${TEXT}
    description: $5 $${N} $N $$ <${EMPTY}> ${EMPTY:-x}
    max_iterations: ${N}
    ask_human: ${YES}
    output_schema:
      title: "${N}"
      maxLength: ${N}
`)
	a := built.Agents[0]
	if built.Lease != 7*time.Second || a.Instructions != awkward || a.Description != "$5 ${N} $N $$ <> x" ||
		a.MaxIterations != 7 || !a.AskHuman || string(a.OutputSchema) != `{"title":"7","maxLength":7}` {
		t.Errorf("got lease %v and %+v", built.Lease, a)
	}
}

func TestOnlyTheVariablesOfWhatIsUsedAreNeeded(t *testing.T) {
	file := load(t, `log: {level: "${U_LEVEL}"}
server: {token: "${U_TOKEN}"}
providers:
  local: {api: openai, base_url: "http://127.0.0.1:1/v1"}
  paid: {api: openai, api_key: "${U_KEY}"}
agents:
  free: {model: "local:m"}
  parent: {model: "local:m", agents: [child]}
  child: {model: "paid:m", tools: [t], deliver_to: c}
  hosted: {model: "anthropic:m"}
tools:
  t: {http: "${U_TOOL}"}
  unused: {mcp: {url: "${U_UNUSED}"}}
channels:
  c: {webhook: "${U_HOOK}"}
  other: {webhook: "${U_OTHER}"}
`, config.Options{})
	_, err := file.Base()
	must(t, err)
	_, err = file.Build(t.Context(), "free")
	must(t, err)
	_, err = file.Log()
	wantMistakes(t, err, "1: log.level: the environment variable U_LEVEL is not set")
	_, err = file.Server()
	wantMistakes(t, err, "2: server.token: the environment variable U_TOKEN is not set")
	const (
		key  = "5: providers.paid.api_key: the environment variable U_KEY"
		tool = "12: tools.t.http: the environment variable U_TOOL"
		hook = "15: channels.c.webhook:"
	)
	_, err = file.Build(t.Context(), "parent")
	wantMistakes(t, err, key, tool, hook)
	_, err = file.Build(t.Context())
	wantMistakes(t, err, key, "10: agents.hosted.model: no API key: set ANTHROPIC_API_KEY", tool, hook,
		"16: channels.other.webhook:")
}

func TestWrongVariablesAreNamedButNotShown(t *testing.T) {
	t.Setenv("V", "hunter2")
	t.Setenv("BLANK", " \n")
	file := load(t, `lease: ${V}
server: {token: "${BLANK}", chat_token: "${UNSET:-}"}
agents:
  a:
    model: ${V}:m
    mode: ${V}
    tools: ["${V}"]
`, config.Options{})
	_, err := file.Build(t.Context())
	wantMistakes(t, err,
		"1: lease: the value of ${V} is not a duration",
		"5: agents.a.model: unknown provider in the value of ${V}",
		"6: agents.a.mode: the value of ${V} is not a choice",
		"7: agents.a.tools: unknown tool in the value of ${V}")
	_, err = file.Server()
	wantMistakes(t, err, "2: server.token: the value of ${BLANK} is empty")
}

func TestTheTokensDefaultToTheirVariables(t *testing.T) {
	t.Setenv("LEGION_TOKEN", "sesame\n")
	t.Setenv("LEGION_CHAT_TOKEN", "barley")
	server, err := config.Default(config.Options{}).Server()
	if err != nil || server.Token != "sesame" || server.ChatToken != "barley" {
		t.Errorf("got %+v, %v", server, err)
	}
}
