package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/toolresult"
)

func (s *Server) listTools(ctx context.Context) ([]agent.Tool, error) {
	ctx, cancel := s.withTimeout(ctx)
	defer cancel()
	session, err := s.session(ctx)
	if err != nil {
		return nil, err
	}
	tools := map[string]agent.Tool{}
	for listed, err := range session.client.Tools(ctx, nil) {
		if err != nil {
			return nil, fmt.Errorf("cannot list its tools: %w", cmp.Or(context.Cause(ctx), err))
		}
		tool := s.tool(listed)
		if _, repeated := tools[tool.Name]; repeated {
			return nil, fmt.Errorf("it lists the tool %q twice", listed.Name)
		}
		tools[tool.Name] = tool
	}
	// The order is part of every model request, so it must not vary: prompt caches depend on it.
	return slices.SortedFunc(maps.Values(tools), func(a, b agent.Tool) int { return cmp.Compare(a.Name, b.Name) }), nil
}

func (s *Server) tool(listed *sdk.Tool) agent.Tool {
	tool := agent.Tool{
		Name:        toolName(s.name, listed.Name),
		Description: cmp.Or(listed.Description, listed.Title),
		Parameters:  usableSchema(listed.InputSchema),
		Returns:     usableSchema(listed.OutputSchema),
		Guarantee:   agent.GuaranteeAtMostOnce,
		Run: func(ctx context.Context, arguments json.RawMessage) (agent.Output, error) {
			return s.call(ctx, listed.Name, arguments)
		},
	}
	if hints := listed.Annotations; hints != nil && (hints.ReadOnlyHint || hints.IdempotentHint) {
		tool.Guarantee = agent.GuaranteeAtLeastOnce
	}
	if tool.Parameters == nil && listed.InputSchema != nil {
		tool.Description += "\nThe arguments must match " + string(toolresult.Encode(listed.InputSchema))
	}
	return tool
}

var notInName = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// toolName depends on nothing but its arguments, since journals store it. A name
// that had to be changed ends in a hash of the original, which keeps it distinct.
func toolName(server, tool string) string {
	const longest, hashDigits = 64, 8
	name := server + "__" + tool
	if len(name) <= longest && !notInName.MatchString(tool) {
		return name
	}
	name = notInName.ReplaceAllString(name, "_")
	sum := sha256.Sum256([]byte(tool))
	return fmt.Sprintf("%s_%x", name[:min(len(name), longest-1-hashDigits)], sum[:hashDigits/2])
}
