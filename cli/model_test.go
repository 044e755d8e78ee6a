package cli_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/test/support/fakeopenai"
)

// serveModels writes a legion.yaml whose provider p answers as reply says.
func (r *rig) serveModels(rest string, reply func(fakeopenai.Request) fakeopenai.Reply) *fakeopenai.Server {
	server := fakeopenai.Start(reply)
	r.Cleanup(server.Close)
	r.write("legion.yaml", `providers: {p: {api: openai, base_url: "`+server.URL+`"}}`+"\n"+rest)
	return server
}

func TestAReplyThatWasCutOffIsNeverShownAsWhole(t *testing.T) {
	r := newRig(t)
	r.run(8, "run", "support", "cut The refund is not", "--id", "a").prints("The refund is not\n").
		says("cut off", "max_tokens")
	if got := decode[outcome](r.run(8, "run", "support", "cut Half", "--json")); !got.Truncated || got.ExitCode != 8 {
		t.Errorf("got %+v", got)
	}
	r.run(0, "show", "a").shows("The refund is not", "cut off")
}

func TestALiveCheckSaysWhichModelsCanCallAToolAndWhyNot(t *testing.T) {
	r := newRig(t)
	server := r.serveModels(`prices: {"p:good": {input: 1, output: 2}}
agents:
  a: {model: "p:good", fallback: ["p:chatty", {model: "p:terse", max_tokens: 1}]}
  b: {model: "p:good", fallback: ["p:gone"]}
`, func(req fakeopenai.Request) fakeopenai.Reply {
		return map[string]fakeopenai.Reply{
			"good": {
				ToolCalls: []fakeopenai.ToolCall{{Name: req.Tools[0].Name, Arguments: `{"order":"1017"}`}},
				Usage:     fakeopenai.Usage{Input: 100, Output: 10},
			},
			"chatty": {Text: "I cannot \x1b[2J"},
			"terse":  {FinishReason: "length"},
			"gone":   {Status: http.StatusNotFound, Text: "the model was shut down"},
		}[req.Model]
	})
	r.run(0, "check")
	r.run(1, "check", "--live").says("3 of 4 models").
		shows("✓ p:good of a, b: called the tool", "110 tokens ($0.00012)",
			"✗ p:chatty of a: it made no call", "✗ p:terse of a", "raise max_tokens", "✗ p:gone of b", "shut down")
	if n := len(server.Requests()); n != 4 {
		t.Errorf("%d requests", n)
	}
	got := decode[struct{ Models []legion.ModelCheck }](r.run(1, "check", "--live", "--json")).Models
	if got[0].Error != "" || got[1].Error == "" {
		t.Errorf("got %+v", got)
	}
	r.hasOnly("legion.yaml")
}

func TestAFallbackAnswersAndItsCostIsShown(t *testing.T) {
	r := newRig(t)
	reply := func(req fakeopenai.Request) fakeopenai.Reply {
		if req.Model == "first" {
			return fakeopenai.Reply{Status: http.StatusTooManyRequests, Code: "insufficient_quota"}
		}
		return fakeopenai.Reply{Text: req.Model, Usage: fakeopenai.Usage{Input: 3e6, Cached: 1e6, Output: 1e6}}
	}
	const agents = `agents: {a: {model: "p:first", fallback: ["p:qwen3:8b"], max_turn_cost: 5}}` + "\n"
	r.serveModels(agents, reply)
	r.run(2, "check").says("legion.yaml:2", `"p:first"`, "no known price", `"p:qwen3:8b"`)

	r.serveModels(agents+`prices: {"p:first": {input: 9, output: 9}, `+
		`"p:qwen3:8b": {input: 0.10, cached_input: 0, output: 0.40}}`, reply)
	r.run(0, "run", "a", "go", "--id", "c").prints("qwen3:8b\n")
	r.run(0, "show", "c").shows("cost", "$0.60")
	r.run(0, "ls").shows("COST", "$0.60")
}

func TestFilesAreAttachedAndARefusedOneIsShownAsLeftOut(t *testing.T) {
	r := newRig(t)
	server := r.serveModels(`agents: {a: {model: "p:m"}}`, func(req fakeopenai.Request) fakeopenai.Reply {
		if strings.Contains(string(req.Body), "file_data") {
			return fakeopenai.Reply{Status: http.StatusBadRequest, Text: "unknown part"}
		}
		return fakeopenai.Reply{Text: req.Last().Content}
	})
	r.write("cars.csv", "\xff\xfeB\x00M\x00W\x00,\x00\xe9\x00")
	r.run(0, "run", "a", "read", "--file", "cars.csv", "--id", "c").shows(`<file name="cars.csv"`, "BMW,é")
	r.write("scan", "%PDF-1.7")
	r.run(0, "run", "a", "", "--file", "scan", "--id", "c").shows("1 file(s) left out")
	r.run(0, "show", "c").
		shows("(file cars.csv", "(file scan", "turn 2: the newest images and PDFs left out, for p:m", "unknown part")
	if !slices.ContainsFunc(server.Requests(), func(req fakeopenai.Request) bool {
		return strings.Contains(string(req.Body), "application/pdf;base64")
	}) {
		t.Error("the PDF was never sent")
	}

	r.write("old.csv", "caf\xe9")
	r.run(2, "run", "a", "read", "--file", "old.csv").says("old.csv", "UTF-8")
	r.run(2, "run", "a", "read", "--file", "missing").says("--file", "missing")
}

// strictServer objects as some compatible servers do, in words that no adapter knows.
func strictServer(req fakeopenai.Request) fakeopenai.Reply {
	for i, m := range req.Messages {
		if len(m.Images) > 0 || i > 0 && m.Role == "user" && req.Messages[i-1].Role == "tool" {
			return fakeopenai.Reply{Status: http.StatusBadRequest, Text: "Ungültige Anfrage"}
		}
	}
	if last := req.Last(); last.Content == "call" {
		return fakeopenai.Reply{ToolCalls: []fakeopenai.ToolCall{{Name: req.Tools[0].Name, Arguments: "{}"}}}
	}
	return fakeopenai.Reply{Text: "I got: " + req.Last().Content}
}

func TestAMessageAfterACancelledCallIsAnsweredByAStrictServer(t *testing.T) {
	r := newRig(t)
	r.serveModels(`agents: {a: {model: "p:m", tools: [wire]}}
tools: {wire: {http: "http://127.0.0.1:1/never", approval: true}}
`, strictServer)
	r.run(6, "run", "a", "call", "--id", "c")
	r.run(0, "cancel", "c")
	r.run(0, "run", "a", "When do you open?", "--id", "c").shows("When do you open?")
}

func TestAScreenshotBecomesANoteForAModelThatReadsNoImages(t *testing.T) {
	r := newRig(t)
	camera := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte("\x89PNG\r\n\x1a\n"))
	}))
	defer camera.Close()
	r.serveModels(`agents: {a: {model: "p:m", tools: [shoot]}}
tools: {shoot: {http: "`+camera.URL+`"}}
`, strictServer)
	r.run(0, "run", "a", "call", "--id", "c").shows("image/png", "1 image(s) left out")
	r.run(0, "show", "c").shows("images and PDFs left out")
}

func TestALiveCheckNamesTheSettingForAProxyThatNeedsTheResponsesAPI(t *testing.T) {
	r := newRig(t)
	r.serveModels(`agents: {a: {model: "p:m"}}`, func(fakeopenai.Request) fakeopenai.Reply {
		return fakeopenai.Reply{
			Status: http.StatusBadRequest,
			Text:   "Function tools are not supported here. Please use /v1/responses instead.",
		}
	})
	r.run(1, "check", "--live").shows("api: openai-responses")
}
