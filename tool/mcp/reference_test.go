//go:build unix

package mcp

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/outcome"
	"github.com/legion-go/legion/internal/process"
	"github.com/legion-go/legion/internal/schema"
	"github.com/legion-go/legion/test/support/npmtest"
)

func TestFilesystemServer(t *testing.T) {
	npmtest.Install(t)
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	s := connect(t, Config{
		Name:    "files",
		Dir:     "testdata",
		Command: []string{"npm", "exec", "--offline", "--no", "--", "mcp-server-filesystem", dir},
	})
	wantSchemasKept(t, s)
	for name, want := range map[string]agent.Guarantee{
		"read_text_file": agent.GuaranteeReadOnly, "write_file": agent.GuaranteeAtLeastOnce, "move_file": "",
	} {
		if got := find(s, name).Guarantee; got != want {
			t.Errorf("%s is %s", name, got)
		}
	}
	if validate(t, find(s, "write_file").Parameters, `{"path":1}`) == nil {
		t.Error("write_file takes any arguments")
	}

	path := func(name string) string { return fmt.Sprintf(`{"path":%q}`, filepath.Join(dir, name)) }
	mustRun(t, s, "write_file", fmt.Sprintf(`{"path":%q,"content":"订单 <1>"}`, filepath.Join(dir, "a.png")))
	got := mustRun(t, s, "read_text_file", path("a.png"))
	if got != `{"content":"订单 <1>"}` || validate(t, find(s, "read_text_file").Returns, got) != nil {
		t.Errorf("read %s", got)
	}
	out, err := run(t.Context(), s, "read_media_file", path("a.png"))
	if err != nil || len(out.Images) != 1 || string(out.Images[0].Data) != "订单 <1>" ||
		!strings.Contains(string(out.Value), `"data":"(attached)"`) {
		t.Errorf("got %s, %v, %v", out.Value, out.Images, err)
	}
	wantFailure(t, s, "read_text_file", path("missing"), outcome.Failed, "ENOENT")
}

func wantSchemasKept(t *testing.T, s *Server) {
	for _, tool := range s.Tools() {
		if err := tool.Validate(); err != nil || validate(t, tool.Parameters, "1") == nil {
			t.Errorf("%s has the schema %s: %v", tool.Name, tool.Parameters, err)
		}
	}
}

const everything = "testdata/node_modules/@modelcontextprotocol/server-everything/dist/index.js"

func exerciseEverything(t *testing.T, s *Server) {
	wantSchemasKept(t, s)
	for _, c := range [][3]string{
		{"echo", `{"message":"hi"}`, `"Echo: hi"`},
		{"get-structured-content", `{"location":"Chicago"}`, `{"temperature":`},
		{"get-resource-links", `{"count":1}`, `](demo://`},
		{"get-resource-reference", `{"resourceType":"Text"}`, `plaintext resource`},
		{"get-resource-reference", `{"resourceType":"Blob"}`, `This is a base64 blob`},
	} {
		if got := mustRun(t, s, c[0], c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("%s: got %s", c[0], got)
		}
	}
	out, err := run(t.Context(), s, "get-tiny-image", "{}")
	if err != nil || len(out.Images) != 1 || http.DetectContentType(out.Images[0].Data) != out.Images[0].MediaType {
		t.Errorf("got %s and %d images, %v", out.Value, len(out.Images), err)
	}
	wantFailure(t, s, "get-sum", `{"a":"one"}`, outcome.Failed, "validation")
}

func TestEverythingServerOverStdio(t *testing.T) {
	npmtest.Install(t)
	exerciseEverything(t, connect(t, Config{Name: "all", Command: []string{"node", everything, "stdio"}}))
}

// serveEverything starts the server on a loopback port, "0" being any, and returns the port.
func serveEverything(t *testing.T, port string) (*process.Process, string) {
	p, err := process.Start(process.Spec{
		Args: []string{"node", "--import", "./testdata/loopback.mjs", everything, "streamableHttp"},
	}, "PORT="+port)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Close() })
	for lines := bufio.NewScanner(p.Stdout); lines.Scan(); {
		if port, ok := strings.CutPrefix(lines.Text(), "port "); ok {
			go func() { _, _ = io.Copy(io.Discard, p.Stdout) }()
			return p, port
		}
	}
	t.Fatalf("the server ended with %s", p.Close())
	return nil, ""
}

type killKey struct{}

// killer runs the function in a request's context once the server has begun to answer.
type killer struct{ http.Transport }

func (k *killer) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := k.Transport.RoundTrip(req)
	if kill, ok := req.Context().Value(killKey{}).(func()); ok {
		kill()
	}
	return resp, err
}

func TestEverythingServerOverHTTP(t *testing.T) {
	npmtest.Install(t)
	server, port := serveEverything(t, "0")
	s := connect(t, Config{
		Name:   "all",
		URL:    "http://127.0.0.1:" + port + "/mcp",
		Client: &http.Client{Transport: &killer{http.Transport{DisableKeepAlives: true}}},
	})
	exerciseEverything(t, s)

	ctx := context.WithValue(t.Context(), killKey{}, func() { server.Close() })
	_, err := run(ctx, s, "trigger-long-running-operation", `{"duration":300,"steps":1}`)
	if outcome.Of(err) != outcome.NoAnswer {
		t.Errorf("killed mid-call: got %v", err)
	}
	wantFailure(t, s, "echo", `{"message":"hi"}`, outcome.NotYet, "cannot connect")
	serveEverything(t, port)
	mustRun(t, s, "echo", `{"message":"hi"}`)
}

// validate checks a value as the runtime does.
func validate(t *testing.T, listed json.RawMessage, value string) error {
	t.Helper()
	resolved, err := schema.Resolve(listed)
	if err != nil {
		t.Fatalf("%s: %v", listed, err)
	}
	_, err = resolved.Conform([]byte(value))
	return err
}
