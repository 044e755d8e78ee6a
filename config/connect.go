package config

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/tool/mcp"
)

// A server that cannot be reached is tried again after firstRetry, then twice as long each time.
const (
	firstRetry   = time.Second
	longestRetry = time.Minute
)

// dial connects to the server in the background. With retry it goes on until it succeeds or is closed.
func (s *mcpServer) dial(retry bool) {
	ctx, cancel := context.WithCancel(context.Background())
	s.stopDialing = cancel
	s.tried = make(chan struct{})
	s.ended = make(chan struct{})
	go func() {
		defer close(s.ended)
		s.connection, s.firstErr = mcp.Connect(ctx, s.config)
		close(s.tried)
		if retry {
			s.redial(ctx)
		}
	}()
}

// redial tries to connect again after a first attempt that failed, until it succeeds or ctx ends.
func (s *mcpServer) redial(ctx context.Context) {
	err := s.firstErr
	for pause := firstRetry; err != nil && ctx.Err() == nil; pause = min(2*pause, longestRetry) {
		s.config.Logger.Error("MCP server not reached; its agents are not served until it is",
			"error", err, "next_try_in", pause)
		select {
		case <-time.After(pause):
			s.connection, err = mcp.Connect(ctx, s.config)
		case <-ctx.Done():
		}
	}
}

// Close stops any attempt to connect, and ends the connection.
func (s *mcpServer) Close() error {
	s.stopDialing()
	<-s.ended
	if s.connection == nil {
		return nil
	}
	return s.connection.Close()
}

func isClosed(event chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}

func (s *mcpServer) isConnected() bool {
	if isClosed(s.tried) && s.firstErr == nil {
		return true
	}
	return isClosed(s.ended) && s.connection != nil
}

// dialAll starts the servers, all at once, and waits until each has been tried or ctx has ended.
func (b *builder) dialAll(ctx context.Context, retry bool) (started []io.Closer) {
	for _, s := range b.sortedServers() {
		s.dial(retry)
		started = append(started, s)
	}
	for _, s := range b.servers {
		select {
		case <-s.tried:
		case <-ctx.Done():
		}
	}
	return started
}

func (b *builder) sortedServers() (servers []*mcpServer) {
	for _, name := range slices.Sorted(maps.Keys(b.servers)) {
		servers = append(servers, b.servers[name])
	}
	return servers
}

// failures returns the error of each first attempt that has failed.
func (b *builder) failures() error {
	var errs []error
	for _, s := range b.sortedServers() {
		if isClosed(s.tried) && s.firstErr != nil {
			errs = append(errs, fmt.Errorf("%s:%d: %w", b.path, s.line, s.firstErr))
		}
	}
	return errors.Join(errs...)
}

// connect gives the agents of config the tools of their servers. If anything goes wrong it leaves none running.
func (b *builder) connect(ctx context.Context, config legion.Config) error {
	started := b.dialAll(ctx, false)
	err := ctx.Err()
	if err == nil {
		err = b.failures()
	}
	if err == nil {
		for _, a := range config.Agents {
			b.addServerTools(a)
		}
		b.validate(config)
		err = b.err()
	}
	if err != nil {
		return errors.Join(err, closeAll(started))
	}
	b.started.add(started)
	return nil
}

// connectAvailable is connect for a program that serves. An agent
// that does not have its tools within the timeout becomes a late agent.
func (b *builder) connectAvailable(
	ctx context.Context, config legion.Config, timeout time.Duration,
) (legion.Config, error) {
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	started := b.dialAll(waiting, true)
	available := b.withLateAgents(config)
	stillTrying := slices.ContainsFunc(b.sortedServers(), func(s *mcpServer) bool { return !isClosed(s.tried) })
	err := ctx.Err()
	if err == nil && len(available.Agents) == 0 && !stillTrying {
		// With nothing to serve, the start fails as it does for any other mistake.
		available = config
		b.validate(config)
		err = errors.Join(b.failures(), b.err())
	}
	if err != nil {
		return legion.Config{}, errors.Join(err, closeAll(started))
	}
	b.started.add(started)
	return available, nil
}

// withLateAgents returns config with only the agents that can be served at once, and with the others as late agents.
func (b *builder) withLateAgents(config legion.Config) legion.Config {
	all := config.Agents
	config.Agents = nil
	var addingTools sync.Mutex // The runtime defines late agents side by side, and they may share sub-agents.
	for _, a := range all {
		if b.serversAreConnected(a) {
			b.addServerTools(a)
			if isValidAlone(config, a) {
				config.Agents = append(config.Agents, a)
				continue
			}
		}
		define := func(ctx context.Context) (*agent.Agent, error) {
			if err := b.awaitServers(ctx, a); err != nil {
				return nil, err
			}
			addingTools.Lock()
			defer addingTools.Unlock()
			b.addServerTools(a)
			return a, nil
		}
		config.LateAgents = append(config.LateAgents, legion.LateAgent{Name: a.Name, Define: define})
	}
	return config
}

func (b *builder) serversAreConnected(root *agent.Agent) bool {
	return !slices.ContainsFunc(b.serversOf(root), func(s *mcpServer) bool { return !s.isConnected() })
}

// isValidAlone reports whether config is valid with a as its only agent. A server's tools can make it invalid.
func isValidAlone(config legion.Config, a *agent.Agent) bool {
	config.Agents = []*agent.Agent{a}
	config.LateAgents = nil
	config.Schedules = nil
	return config.Validate() == nil
}

func (b *builder) awaitServers(ctx context.Context, root *agent.Agent) error {
	for _, s := range b.serversOf(root) {
		select {
		case <-s.ended:
			if !s.isConnected() {
				return fmt.Errorf("MCP server %q was closed", s.config.Name)
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// serversOf returns the servers that an agent and its descendants use.
func (b *builder) serversOf(root *agent.Agent) []*mcpServer {
	family := withDescendants(root)
	return slices.DeleteFunc(b.sortedServers(), func(s *mcpServer) bool {
		return !slices.ContainsFunc(s.users, func(a *agent.Agent) bool { return slices.Contains(family, a) })
	})
}

// addServerTools gives an agent and its descendants the tools of their servers, which
// are connected. Each agent gets them once, and always in the same order.
func (b *builder) addServerTools(root *agent.Agent) {
	for _, a := range withDescendants(root) {
		if b.hasServerTools[a] {
			continue
		}
		b.hasServerTools[a] = true
		for _, s := range b.sortedServers() {
			if slices.Contains(s.users, a) {
				s.giveToolsTo(a)
			}
		}
	}
}

func withDescendants(root *agent.Agent) []*agent.Agent {
	family := []*agent.Agent{root}
	for i := 0; i < len(family); i++ {
		for _, sub := range family[i].Agents {
			if sub != nil && !slices.Contains(family, sub) {
				family = append(family, sub)
			}
		}
	}
	return family
}
