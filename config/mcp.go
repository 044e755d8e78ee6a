package config

import (
	"cmp"
	"log/slog"
	"strings"

	"github.com/legion-go/legion/agent"
	doc "github.com/legion-go/legion/config/internal/document"
	"github.com/legion-go/legion/tool/mcp"
)

// server is an MCP server that an agent has reached.
type server struct {
	line   int
	config mcp.Config
	// shared holds the settings that the entry gives to all its tools.
	shared agent.Tool
	users  []*agent.Agent

	// tried is closed once firstErr is set. ended is closed when no more attempts
	// will be made, and connection is then nil only if none succeeded.
	tried, ended chan struct{}
	firstErr     error
	connection   *mcp.Server
	giveUp       func()
}

func (b *builder) mcpServer(tool *toolKeys, shared agent.Tool) *server {
	k, name := &tool.MCP, shared.Name
	if len(name) > 40 || strings.Contains("_"+name+"_", "__") {
		b.Fail(tool.At, "an MCP server's name is at most 40 characters, with no _ at either end or beside another")
	}
	b.refuse("an MCP server gives its own tools' schemas: remove the key", tool.Parameters.At, tool.Returns.At)
	b.exactlyOne(k.At, "command and url", k.Command.At, k.URL.At)
	config := mcp.Config{Name: name, ConnectTimeout: k.ConnectTimeout.Get(b.Reader), MaxResultBytes: b.maxResult(),
		Only: doc.Strings(b.Reader, k.Only), Except: doc.Strings(b.Reader, k.Except), Logger: cmp.Or(b.options.Logger, slog.Default())}
	config.Secrets = b.toolSecrets(tool)
	if k.Only.Given() {
		b.refuse("give only or except, not both", k.Except.At)
		if len(k.Only.Items) == 0 && !k.Only.Broken {
			b.Fail(k.Only.At, "it is empty: name the tools to offer, or leave the key out for all")
		}
	}
	if program := b.program(&k.programKeys); k.URL.Given() {
		config.URL, config.Headers = b.url(k.URL), b.headers(k.Headers)
	} else {
		b.refuse("it goes beside the key url, and there is none here", k.Headers.At)
		config.Command, config.Dir, config.Env, config.Withhold = program.Args, program.Dir, program.Env, program.Withhold
	}
	return &server{line: k.Line, config: config, shared: shared}
}

// tools returns the tools of a server that is connected.
func (s *server) tools() []agent.Tool {
	tools := s.connection.Tools()
	for i := range tools {
		t := &tools[i]
		t.Description = strings.TrimSpace(s.shared.Description + "\n" + t.Description)
		t.Guarantee, t.Retry = cmp.Or(s.shared.Guarantee, t.Guarantee), s.shared.Retry
		if t.Guarantee != agent.GuaranteeReadOnly {
			t.Reconcile = s.shared.Reconcile
		}
		t.Approval, t.ApprovalTimeout = s.shared.Approval, s.shared.ApprovalTimeout
		t.Timeout, t.Background = s.shared.Timeout, s.shared.Background
	}
	return tools
}
