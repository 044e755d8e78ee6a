package config_test

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/legion-go/legion/config"
)

func loadError(t *testing.T, source string) error {
	t.Helper()
	_, err := config.Load(write(t, source), config.Options{})
	return err
}

func TestAllMistakesAreReportedInOrder(t *testing.T) {
	wantMistakes(t, loadError(t, `lease: 15
providers:
  local: {api: openai, base_url: "127.0.0.1:1"}
agents:
  support:
    model: locl:qwen
    instuctions: Help.
    tools:
      - refund
      - refnud
    agents: [helpr]
    deliver_to: opps
    max_iterations: ten
    max_iterations: 10
  helper: {moedl: "openai:gpt-6.1-terra"}
tools:
  refund: {http: "http://127.0.0.1:1", guarantee: at-most-once}
  unused: {command: [x], parameters: {type: objet}}
channels:
  ops: {webhook: {url: "http://127.0.0.1:1", secret: whsec_hunter2!}}
`),
		`1: lease: "15" has no unit`,
		`3: providers.local.base_url: the URL is not valid`,
		`6: agents.support.model: unknown provider "locl": did you mean "local"?`,
		`7: agents.support: unknown key "instuctions": did you mean "instructions"?`,
		`10: agents.support.tools: unknown tool "refnud": did you mean "refund"?`,
		`11: agents.support.agents: unknown agent "helpr": did you mean "helper"?`,
		`12: agents.support.deliver_to: unknown channel "opps": did you mean "ops"?`,
		`13: agents.support.max_iterations: "ten" is not a whole number`,
		`14: the key "max_iterations" is already on line 13`,
		`15: agents.helper: unknown key "moedl": did you mean "model"?`,
		`17: tools.refund.guarantee: "at-most-once" is not a choice: did you mean "at_most_once"?`,
		`18: tools.unused.parameters: not a valid JSON Schema: type "objet"`,
		`20: channels.ops.webhook.secret: the secret begins with whsec_`)
}

func TestOneMistakeIsOneLine(t *testing.T) {
	agent := func(keys string) string { return "agents:\n  a: {model: 'openai:m', " + keys + "}" }
	claude := func(keys string) string { return "agents:\n  a: {model: 'anthropic:m', " + keys + "}" }
	tool := func(keys string) string { return "tools:\n  t: {" + keys + "}" }
	for _, c := range []struct{ source, want string }{
		{"- a", "1: expected a mapping, but found a list"},
		{
			"log:\n  format: json\n\tlevel: info",
			"3: not valid YAML: found a tab character that violates indentation: indent with spaces",
		},
		{
			"log:\n    format: json\n  level: info",
			"3: not valid YAML: did not find expected key: check the indentation",
		},
		{
			"lease: 5s\nserver: {token: ${T}}",
			"2: not valid YAML: did not find expected ',' or '}': inside {…} or […], quote",
		},
		{
			"lease: 5s\nstore: \"hunter2\nlog: {}\n",
			"2: not valid YAML: found unexpected end of stream: close the quote",
		},
		{"server:\n  token: *hunter2", "2: not valid YAML: an alias names no anchor"},
		{"server:\n  token: !hunter2", "2: YAML tags are not supported"},
		{
			"server:\n  token: $LEGION_TOKEN",
			"2: server.token: the value has a $NAME, which is not expanded: write ${NAME}",
		},
		{
			"agents:\n  a: {model: 'openai:m', system_prompt: x}",
			`2: agents.a: unknown key "system_prompt": did you mean "instructions"?`,
		},
		{
			"agents:\n  a: {model: 'ollama:m'}",
			`2: agents.a.model: unknown provider "ollama": use one of openai, anthropic, gemini, ` +
				`or define it under providers`,
		},
		{"server: {token:hunter2}", "1: an entry in {…} has no value"},
		{"server: {token: abc,hunter2}", "1: an entry in {…} has no value"},
		{"server:\n  token:hunter2", "1: server: expected a mapping, but found a single value"},
		{"server:\n  token=hunter2: x", `2: server: unknown key "token=…"`},
		{"# é\n\nlog: {file: caf\xe9.log}", "3: a character here is not UTF-8"},
		{"lease: 5s\n---\nlease: 6s", "2: a second YAML document begins here"},
		{"log: {<<: 1}", "1: << merges a mapping"},
		{"schema: agents", `1: unknown key "schema": it belongs under "store"`},
		{"idleTimeout: 5s", `1: unknown key "idleTimeout": did you mean "idle_timeout"?`},
		//nolint:misspell // It is as near to mode.
		{"agents:\n  a: {modle: 'openai:m'}", `2: agents.a: unknown key "modle": did you mean "model"?`},
		{"lease:\u00a05s\nlog: {}", "1: not valid YAML: a no-break space"},
		{"lease:\u00a05s\n\n# Logs.\nlog: {}", "1: not valid YAML: a no-break space"},
		{
			"```yaml\nlease: 5s\n```",
			"1: not valid YAML: found character that cannot start any token: remove the ``` lines",
		},
		{"log: {colour: red}", `1: log: unknown key "colour": use one of file, format, level`},
		{"tols: {t: {}}\n" + agent("tools: [t]"), `1: unknown key "tols": did you mean "tools"?`},
		{"lease: 500ms", "1: lease: it must be at least 1s"},
		{"shutdown_grace: 0s", `1: shutdown_grace: "0s" must be more than zero`},
		{"idle_timeout: 999999d", `1: idle_timeout: "999999d" is not a duration`},
		{"limits: {json_depth: 1001}", "1: limits.json_depth: it must be at most 1000"},
		{"limits: {result_bytes: '1,5MB'}", `1: limits.result_bytes: "1,5MB" is not a size`},
		{"recovery: maybe", `1: recovery: "maybe" is neither true nor false`},
		{"recovery: {stores: [{schema: s}]}", `1: recovery.stores: the key "url" is missing`},
		{"store: {url: 'sqlite:a.db', schema: s}", "1: store.schema: only a PostgreSQL store"},
		{"agents: {a: {model: 'openai:m', expose: [caht]}}", `1: agents.a.expose: "caht" is not a choice`},
		{"server: {listen: 7420}", "1: server.listen: write a host and a port"},
		{"server: {token: hunter2, chat_token: hunter2}", "1: server.chat_token: it is the same as token"},
		{"providers: {p: {api_key: hunter2}}", `1: providers.p: the key "api" is missing`},
		{"providers: {p: hunter2}", "1: providers.p: expected a mapping"},
		{"agents:\n  a:", `2: agents.a: the key "model" is missing`},
		{"agents:\n  a:\n    model:", "3: agents.a.model: it has no value"},
		{"agents:\n  a: {model: gpt-6.1-terra}", "2: agents.a.model: write a provider, a colon and a model"},
		{"agents:\n  \"a\\e b\": {model: 'openai:m'}", `2: agents."a\x1b b": the name must be`},
		{agent("instructions: 'Say ${a.b}'"), "2: agents.a.instructions: a ${ begins no variable"},
		{agent("tools: t"), "2: agents.a.tools: expected a list"},
		{agent("agents: [a, a]"), "2: agents.a.agents: the agent already has"},
		{agent("max_iterations: 0"), `2: agents.a.max_iterations: "0" must be at least 1`},
		{agent("max_retries: -1"), `2: agents.a.max_retries: "-1" must not be negative`},
		{agent("temperature: 3"), "2: agents.a.model: temperature must be from 0 to 2"},
		{agent("thinking: 2000"), "2: agents.a.thinking: it is for the anthropic and gemini APIs"},
		{agent("extra_body: {model: x}"), `2: agents.a.model: extra_body field "model" cannot be set`},
		{agent("mode: code, sandbox_memory: 64"), "2: agents.a.sandbox_memory: it must be at least 1MB"},
		{agent("mode: code") + "\nsandbox: {memory: 512}", "3: sandbox.memory: it must be at least 1MB"},
		{
			agent("output_schema: {properties: {a: string}}"),
			`2: agents.a.output_schema: not a valid JSON Schema: expected a schema`,
		},
		{
			agent("output_schema: {maximum: '5'}"),
			"2: agents.a.output_schema: not a valid JSON Schema: at '/maximum': got string, want number",
		},
		{claude("thinking: 10"), "2: agents.a.model: thinking budget must be at least 1024 and less than max_tokens"},
		{claude("structured_output: true"), "2: agents.a.structured_output: it is for the openai and gemini APIs"},
		{
			agent("fallback: [{model: 'anthropic:claude-opus-5-5', temperature: 0}]"),
			"2: agents.a.fallback.model: this model takes no temperature",
		},
		{agent("fallback: [gemni:m]"), `2: agents.a.fallback: unknown provider "gemni": did you mean "gemini"?`},
		{agent("max_turn_cost: -1"), "2: agents.a.max_turn_cost: it must not be negative"},
		{"prices: {m: {input: 1, output: 1}}", "1: prices.m: write a provider, a colon and a model"},
		{"prices: {'opnai:m': {input: 1, output: 1}}", `1: prices."opnai:…": unknown provider "opnai"`},
		{"prices: {'openai:m': {input: 1}}", `1: prices."openai:…": the key "output" is missing`},
		{"mcpServers: {files: {command: npx}}", `1: unknown key "mcpServers": put each of its entries under "tools"`},
		{tool("command: npx, args: [server]"), "2: tools.t.args: if this is an MCP server, its keys go under mcp"},
		{tool("mcp: {command: x, only: [a], except: [b]}"), "2: tools.t.mcp.except: give only or except, not both"},
		{tool("mcp: {command: x, only: []}"), "2: tools.t.mcp.only: it is empty"},
		{tool("description: d"), "2: tools.t: give exactly one of http, command, mcp and workflow"},
		{tool("command: [x], http: 'http://h'"), "2: tools.t: give exactly one of"},
		{tool("url: 'http://h'"), `2: tools.t: unknown key "url": it belongs under "http"`},
		{tool("command: []"), "2: tools.t.command: the command is empty"},
		{tool("command: [ls, ~]"), "2: tools.t.command: an item is empty"},
		{tool("http: 'ftp://u:hunter2@h'"), "2: tools.t.http: the URL is not valid"},
		{
			tool(`http: {url: 'http://h', headers: {A: "hunter2\nb"}}`),
			"2: tools.t.http.headers: header A holds a line break",
		},
		{tool("http: 'http://h', env: {A: b}"), "2: tools.t.env: it goes beside the key command"},
		{
			tool("command: [x], parameters: {order: {type: string}}"),
			"2: tools.t.parameters: it must be the schema of an object",
		},
		{
			tool("command: [x], guarantee: read_only, reconcile: 'http://h'"),
			"2: tools.t.reconcile: a read_only call is never in doubt",
		},
		{tool("command: [x], approval_timeout: 1h"), "2: tools.t.approval_timeout: the tool needs no approval"},
		{tool("command: [x], approval: null"), `2: tools.t.approval: the key "argument" is missing`},
		{tool("command: [x], approval: {argument: a, in: []}"), "2: tools.t.approval: give above or below"},
		{tool("command: [x], approval: {argument: a, abov: 1}"), `2: tools.t.approval: unknown key "abov"`},
		{tool("command: [x], parameters: {type: object, properties: {amount: {}}}, " +
			"approval: {argument: amout, above: 1}"),
			`2: tools.t.approval.argument: unknown argument "amout": did you mean "amount"?`},
		{tool("mcp: {}"), "2: tools.t.mcp: give exactly one of command and url"},
		{tool("mcp: {command: [x]}, parameters: {type: object}"), "2: tools.t.parameters: an MCP server gives its own"},
		{"tools:\n  a__b: {mcp: {command: [x]}}", "2: tools.a__b: an MCP server's name"},
		{"channels:\n  c: {timeout: 5s}", `2: channels.c: the key "webhook" is missing`},
	} {
		t.Run(c.want, func(t *testing.T) { wantMistakes(t, loadError(t, c.source), c.want) })
	}
}

func TestLimitsOnTheFile(t *testing.T) {
	bomb := func(first, next string) string {
		source := "x-0: &a0 " + first + "\n"
		for i := 1; i < 30; i++ {
			aliases := strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9)
			source += fmt.Sprintf("x-%d: &a%[1]d ", i) + fmt.Sprintf(next, aliases) + "\n"
		}
		return source
	}
	var manyMistakes strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&manyMistakes, "k%d: 1\n", i)
	}
	for name, c := range map[string]struct{ source, want string }{
		"aliases":   {bomb("x", "[%s]"), ":7: with its aliases written out"},
		"merges":    {bomb("{a: b}", "{<<: [%s]}"), "with its aliases written out"},
		"long text": {bomb(strings.Repeat("x", 500_000), "[%s]"), ":3: with its aliases written out"},
		"deep text": {
			"x-a: " + strings.Repeat("[", 90) + strings.Repeat("x", 500_000) + strings.Repeat("]", 90),
			"once for each level",
		},
		"cycle":         {"x-a: &a [*a]", ":1: values nest deeper than the limit of 100, or an alias refers to itself"},
		"depth":         {"x-a: " + strings.Repeat("[", 500) + strings.Repeat("]", 500), ":1: values nest deeper"},
		"size":          {strings.Repeat("#\n", 1<<20), "larger than the limit of 1 MiB"},
		"many mistakes": {manyMistakes.String(), "there are more mistakes than these 100"},
	} {
		if err := loadError(t, c.source); !errors.Is(err, config.ErrInvalid) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %.300v, want %q", name, err, c.want)
		}
	}
}

func TestMissingFile(t *testing.T) {
	_, err := config.Load(filepath.Join(t.TempDir(), "legion.yaml"), config.Options{})
	if !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
