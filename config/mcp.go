package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/tool/mcp"
)

// server is an MCP server that an agent has reached.
type server struct {
	line   int
	config mcp.Config
	// shared holds the settings that the entry gives to all its tools.
	shared agent.Tool
	users  []*agent.Agent
}

func (b *builder) mcpServer(tool *toolKeys, shared agent.Tool) *server {
	k, name := &tool.MCP, shared.Name
	if len(name) > 40 || strings.Contains("_"+name+"_", "__") {
		b.Fail(tool.At, "an MCP server's name is at most 40 characters, with no _ at either end or beside another")
	}
	b.refuse("an MCP server gives its own tools' schemas: remove the key", tool.Parameters.At, tool.Returns.At)
	b.exactlyOne(k.At, "command and url", k.Command.At, k.URL.At)
	config := mcp.Config{Name: name, ConnectTimeout: k.ConnectTimeout.Get(b.Reader), MaxResultBytes: b.maxResult()}
	if program := b.program(&k.programKeys); k.URL.Given() {
		config.URL, config.Headers = b.url(k.URL), b.headers(k.Headers)
	} else {
		b.refuse("it goes beside the key url, and there is none here", k.Headers.At)
		config.Command, config.Dir, config.Env, config.Withhold = program.Args, program.Dir, program.Env, program.Withhold
	}
	return &server{line: k.Line, config: config, shared: shared}
}

// connect starts the servers, all at once, and gives their tools to the agents
// of config. If anything goes wrong it leaves none running.
func (b *builder) connect(ctx context.Context, config legion.Config) error {
	names := slices.Sorted(maps.Keys(b.servers))
	connections, errs := make([]*mcp.Server, len(names)), make([]error, len(names))
	var wg sync.WaitGroup
	for i, name := range names {
		wg.Go(func() { connections[i], errs[i] = mcp.Connect(ctx, b.servers[name].config) })
	}
	wg.Wait()
	var started []io.Closer
	for i, name := range names {
		if errs[i] != nil {
			errs[i] = fmt.Errorf("%s:%d: %w", b.path, b.servers[name].line, errs[i])
			continue
		}
		started = append(started, connections[i])
		b.servers[name].handOut(connections[i].Tools())
	}
	b.validate(config)
	if err := errors.Join(append(errs, b.err())...); err != nil {
		return errors.Join(err, closeAll(started))
	}
	b.started.add(started)
	return nil
}

func (s *server) handOut(tools []agent.Tool) {
	for _, t := range tools {
		t.Description = strings.TrimSpace(s.shared.Description + "\n" + t.Description)
		t.Guarantee, t.Reconcile = cmp.Or(s.shared.Guarantee, t.Guarantee), s.shared.Reconcile
		t.Approval, t.ApprovalTimeout = s.shared.Approval, s.shared.ApprovalTimeout
		t.Timeout, t.Background = s.shared.Timeout, s.shared.Background
		for _, a := range s.users {
			a.Tools = append(a.Tools, t)
		}
	}
}
