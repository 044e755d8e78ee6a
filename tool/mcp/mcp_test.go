package mcp

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/outcome"
	"github.com/legion-go/legion/internal/text"
)

func wantFailure(t *testing.T, s *Server, name, arguments string, want outcome.Kind, says string) {
	t.Helper()
	_, err := run(t.Context(), s, name, arguments)
	if err == nil || outcome.Of(err) != want || !strings.Contains(err.Error(), says) ||
		strings.Contains(err.Error(), "SECRET") {
		t.Errorf("%s: got %s (%.300v), want %s (%s)", name, outcome.Of(err), err, want, says)
	}
}

func TestNames(t *testing.T) {
	long := strings.Repeat("x", 100)
	seen := map[string]bool{}
	for _, pair := range [][2]string{
		{"s", "a.b"},
		{"s", "a_b"},
		{"s", "a/b"},
		{"s_a", "b"},
		{"s", "订单"},
		{"s", "退款"},
		{"s", long + "1"},
		{"s", long + "2"},
	} {
		name := toolName(pair[0], pair[1])
		if seen[name] || !regexp.MustCompile(`^[\w-]{1,64}$`).MatchString(name) {
			t.Errorf("%q became %q", pair, name)
		}
		seen[name] = true
	}
	// Journals store these names, so they must never change.
	if !seen["s__a_b"] || !seen["s__a_b_2e7336dc"] {
		t.Errorf("got %v", seen)
	}
}

func TestCalls(t *testing.T) {
	for name, config := range map[string]Config{
		"stdio": fakeCommand(),
		"HTTP":  {Name: "s", URL: newHTTPFake(t, nil).URL},
	} {
		t.Run(name, func(t *testing.T) {
			s := connect(t, config)
			if got := mustRun(t, s, "a.b", "{}") + mustRun(t, s, "a_b", "{}"); got != `"a.b key-1""a_b key-1"` {
				t.Errorf("got %s", got)
			}
			if got := find(s, "echo").Guarantee; got != "" {
				t.Errorf("a tool without hints is %s", got)
			}
			var calls sync.WaitGroup
			for i := range 20 {
				calls.Go(func() {
					arguments := fmt.Sprintf(`{"z":12345678901234567891,"a":%d}`, i)
					if got := mustRun(t, s, "echo", arguments); got != arguments {
						t.Errorf("got %s, want %s", got, arguments)
					}
				})
			}
			calls.Wait()
			session := s.current
			wantFailure(t, s, "refuse", "{}", outcome.Failed, "cannot do {}")
			wantFailure(t, s, "error", `{"code":-32603,"message":"half done"}`, outcome.NoAnswer, "half done")
			mustRun(t, s, "pid", "{}")
			if s.current != session {
				t.Error("an error that the server answered with ended the session")
			}
			wantFailure(t, s, "error", `{"code":-32602,"message":"bad arguments"}`, outcome.NotDone, "bad arguments")
			_ = s.Close()
			wantFailure(t, s, "pid", "{}", outcome.NotYet, "MCP server")
		})
	}
}

func TestAnOversizedResultFailsOnlyItsOwnCall(t *testing.T) {
	for _, config := range []Config{
		fakeCommand(),
		{Name: "s", URL: newHTTPFake(t, nil).URL},
		{Name: "s", URL: newHTTPFake(t, jsonResponses).URL},
	} {
		config.MaxResultBytes = 10_000
		s := connect(t, config)
		session := s.current
		var other sync.WaitGroup
		other.Go(func() { mustRun(t, s, "meet", "{}") })
		wantFailure(t, s, "echo", `{"a":"`+strings.Repeat("x", 100_000)+`"}`, outcome.Done, "result_bytes")
		long := strings.Repeat("x", 100_000)
		wantFailure(t, s, "refuse", `{"a":"`+long+`"}`, outcome.Failed, "result_bytes")
		wantFailure(t, s, "error", `{"code":-32603,"message":"`+long+`"}`, outcome.NoAnswer, "result_bytes")
		mustRun(t, s, "meet", "{}")
		other.Wait()
		if s.current != session {
			t.Error("the session ended")
		}
	}
}

func TestBadConfig(t *testing.T) {
	for says, config := range map[string]Config{
		"the name must":  {Name: "a__b", Command: []string{"./missing"}},
		"give either":    {Name: "s"},
		"or a URL":       {Name: "s", Command: []string{"./missing"}, URL: "http://127.0.0.1"},
		"not valid":      {Name: "s", URL: "127.0.0.1"},
		"cannot connect": {Name: "s", Command: []string{"./missing"}},
	} {
		if _, err := Connect(t.Context(), config); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestASchemaThatCannotBeCheckedIsLeftToTheServer(t *testing.T) {
	f := newHTTPFake(t, nil)
	f.mcp.AddTool(&sdk.Tool{Name: "t", InputSchema: object{"type": "object", "$ref": "other.json"}}, nil)
	tool := find(connect(t, Config{Name: "s", URL: f.URL}), "t")
	if tool.Parameters != nil || !strings.Contains(tool.Description, "other.json") {
		t.Errorf("got %s, %q", tool.Parameters, tool.Description)
	}
}

func TestAResultReachesTheModelWholeAndOnce(t *testing.T) {
	say := func(text string) sdk.Content { return &sdk.TextContent{Text: text} }
	pdf := agent.File{Name: "a.pdf", MediaType: "application/pdf", Data: []byte("%PDF-1.7")}
	resource := &sdk.EmbeddedResource{
		Resource: &sdk.ResourceContents{URI: "file:///a.pdf", MIMEType: pdf.MediaType, Blob: pdf.Data},
	}
	beside := func(text string) agent.File {
		return agent.File{Name: "message", MediaType: "text/plain", Data: []byte(text)}
	}
	const note = `["a.pdf": 8 bytes of application/pdf]`
	for _, c := range []struct {
		content    []sdk.Content
		structured any
		value      string
		files      []agent.File
	}{
		{
			[]sdk.Content{say("3 more were left out"), say(`{"z":1,"a":2}`)},
			object{"a": 2.0, "z": 1.0},
			`{"z":1,"a":2}`,
			[]agent.File{beside("3 more were left out")},
		},
		{[]sdk.Content{say(`[1234567890123456789]`)}, `[1234567890123456800]`, `[1234567890123456789]`, nil},
		{[]sdk.Content{say(`[1234567890123456800]`)}, `[1234567890123456789]`, `[1234567890123456789]`, nil},
		{[]sdk.Content{resource}, object{"pages": 1.0}, `{"pages":1}`, []agent.File{pdf, beside(note)}},
		{[]sdk.Content{say("a"), say("b")}, object{"result": []any{"a", "b"}}, `{"result":["a","b"]}`, nil},
		{
			[]sdk.Content{resource},
			object{"blob": "JVBERi0xLjc=", "total": 42.0},
			`{"blob":"(attached)","total":42}`,
			[]agent.File{pdf, beside(note)},
		},
	} {
		got := outputOf(&sdk.CallToolResult{Content: c.content, StructuredContent: c.structured})
		if diff := cmp.Diff(agent.Output{Value: []byte(c.value), Files: c.files}, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestOnlyAndExceptPickTools(t *testing.T) {
	url := newHTTPFake(t, nil).URL
	all := len(connect(t, Config{Name: "s", URL: url}).Tools())
	only := connect(t, Config{Name: "s", URL: url, Only: []string{"pid"}}).Tools()
	except := connect(t, Config{Name: "s", URL: url, Except: []string{"a.b", "die"}}).Tools()
	if len(only) != 1 || only[0].Name != "s__pid" || len(except) != all-2 {
		t.Errorf("of %d tools, got %d and %d", all, len(only), len(except))
	}
	_, err := Connect(t.Context(), Config{Name: "s", URL: url, Except: []string{"dei"}})
	if err == nil || !strings.Contains(err.Error(), "die, echo") {
		t.Errorf("got %v", err)
	}
}

func TestLinesThatAreNoMessagesAreSkippedAndLoggedWithoutTheirText(t *testing.T) {
	var log bytes.Buffer
	config := fakeCommand()
	config.Logger, config.Env["TOKEN"] = slog.New(slog.NewTextHandler(&log, nil)), "SECRET"
	s := connect(t, config)
	session := s.current
	for _, printed := range []string{
		"using SECRET\n",
		`{"level":30,"msg":"hi"}` + "\r\n",
		"[INFO] up\n\n",
		"[]\n",
		"Loading...",
		`got: {"jsonrpc":"2.0","id":9,"result":{}}` + "\n",
	} {
		got := mustRun(t, s, "print", string(text.Marshal(object{"text": printed})))
		if got != `"printed"` || s.current != session {
			t.Errorf("after %q: got %s", printed, got)
		}
	}
	_ = s.Close()
	if got := log.String(); strings.Count(got, "server=s bytes=") != 5 || strings.Contains(got, "using") {
		t.Errorf("logged %s", got)
	}
}

func TestALongAnswerIsKnownByItsIDAtEitherEnd(t *testing.T) {
	result := `"result":{"id":1,"text":"` + strings.Repeat("x", 1000) + `","id":2}`
	for _, line := range []string{
		`{"jsonrpc":"2.0","id":7,` + result + `}`,
		`{` + result + `,"jsonrpc":"2.0","id":7}`,
		`{` + result + `, "id": 7, "jsonrpc": "2.0"}`,
	} {
		got, err := io.ReadAll(&messageLines{lines: bufio.NewReaderSize(strings.NewReader(line+"\n"), 64), limit: 500})
		if err != nil || !strings.Contains(string(got), `"id":7,"error"`) {
			t.Errorf("got %s, %v", got, err)
		}
	}
}

// everyTransport returns a fake server for each way in which an answer can arrive.
func everyTransport(t *testing.T) map[string]Config {
	return map[string]Config{
		"stdio":     fakeCommand(),
		"events":    {Name: "s", URL: newHTTPFake(t, nil).URL},
		"JSON":      {Name: "s", URL: newHTTPFake(t, jsonResponses).URL},
		"stateless": {Name: "s", URL: newHTTPFake(t, stateless).URL},
	}
}

func TestNumbersKeepEveryDigit(t *testing.T) {
	for name, config := range everyTransport(t) {
		s := connect(t, config)
		const value = `{"id":1234567890123456789,"price":0.10000000000000000001}`
		if got := mustRun(t, s, "structured", value); got != value {
			t.Errorf("%s: got %s", name, got)
		}
		tool := find(s, "structured")
		for _, schema := range []string{string(tool.Parameters), string(tool.Returns)} {
			if !strings.Contains(schema, "1234567890123456789") {
				t.Errorf("%s: a schema is %s", name, schema)
			}
		}
		wantFailure(t, s, "structured", `{"fail":1234567890123456789}`, outcome.Failed, "1234567890123456789")
	}
}

func TestHintsChooseTheGuarantee(t *testing.T) {
	f := newHTTPFake(t, nil)
	wanted := map[agent.Guarantee]*sdk.ToolAnnotations{
		agent.GuaranteeReadOnly:    {ReadOnlyHint: true, IdempotentHint: true},
		agent.GuaranteeAtLeastOnce: {IdempotentHint: true},
		"":                         {Title: "No hint"},
	}
	for want, hints := range wanted {
		f.mcp.AddTool(&sdk.Tool{Name: "is" + string(want), InputSchema: object{"type": "object"}, Annotations: hints},
			nil)
	}
	s := connect(t, Config{Name: "s", URL: f.URL})
	for want := range wanted {
		if got := find(s, "is"+string(want)).Guarantee; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheLogGetsNoneOfAServersWords(t *testing.T) {
	s := connect(t, fakeCommand())
	for _, c := range []struct{ tool, arguments, quote, logged string }{
		{"refuse", `{"card":4242}`, "4242", "the tool answered with an error"},
		{"error", `{"code":-32603,"message":"card 4242"}`, "4242", "it answered with error -32603"},
		{"die", "{}", "last words", "the connection broke during the call"},
	} {
		_, err := run(t.Context(), s, c.tool, c.arguments)
		if got := outcome.ForLog(err); got != `MCP server "s": `+c.logged || !strings.Contains(err.Error(), c.quote) {
			t.Errorf("logged %q of %q", got, err)
		}
	}
}

func TestResultsAndDescriptionsLoseSecretsAndKeepSettings(t *testing.T) {
	f := newHTTPFake(t, nil)
	schema := object{"type": "object", "description": "acme SECRET-1"}
	f.mcp.AddTool(&sdk.Tool{Name: "tell", Description: "acme SECRET-1", InputSchema: schema, OutputSchema: schema},
		func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			result := textResult("acme says SECRET-1")
			result.StructuredContent = object{"acme": "SECRET-1"}
			file := &sdk.ResourceContents{URI: "file:///a.txt", Blob: []byte("file SECRET-1")}
			result.Content = append(result.Content, &sdk.EmbeddedResource{Resource: file})
			return result, nil
		})
	headers := map[string]string{"Authorization": "Bearer SECRET-1", "X-Tenant": "acme"}
	s := connect(t, Config{Name: "s", URL: f.URL, Headers: headers})
	out, err := run(t.Context(), s, "tell", "{}")
	if err != nil || string(out.Value) != `{"acme":"[redacted]"}` ||
		string(out.Files[0].Data) != "acme says [redacted]\nfile [redacted]" {
		t.Errorf("got %s, %s, %v", out.Value, out.Files, err)
	}
	tool := find(s, "tell")
	for _, shown := range []string{tool.Description, string(tool.Parameters), string(tool.Returns)} {
		if !strings.Contains(shown, "acme [redacted]") {
			t.Errorf("got %s", shown)
		}
	}
}
