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
const firstRetry, longestRetry = time.Second, time.Minute

// dial connects to the server in the background. With retry it goes on until it succeeds or is closed.
func (s *server) dial(retry bool) {
	ctx, cancel := context.WithCancel(context.Background())
	s.tried, s.ended, s.giveUp = make(chan struct{}), make(chan struct{}), cancel
	go func() {
		defer close(s.ended)
		s.connection, s.firstErr = mcp.Connect(ctx, s.config)
		close(s.tried)
		for err, pause := s.firstErr, firstRetry; err != nil && retry && ctx.Err() == nil; pause = min(2*pause, longestRetry) {
			s.config.Logger.Error("MCP server not reached; its agents are not served until it is", "error", err, "next_try_in", pause)
			select {
			case <-time.After(pause):
				s.connection, err = mcp.Connect(ctx, s.config)
			case <-ctx.Done():
			}
		}
	}()
}

// Close stops any attempt to connect, and ends the connection.
func (s *server) Close() error {
	s.giveUp()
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

func (s *server) isConnected() bool {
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

func (b *builder) sortedServers() (servers []*server) {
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
			b.handOut(a)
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

// connectAvailable is connect for a server. It makes late agents of those whose tools it does not have in time.
func (b *builder) connectAvailable(ctx context.Context, config legion.Config, patience time.Duration) (legion.Config, error) {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	started := b.dialAll(waiting, true)
	all := config.Agents
	config.Agents = nil
	var handingOut sync.Mutex
	for _, a := range all {
		if b.canEquip(a) && b.isValidWith(config, a) {
			config.Agents = append(config.Agents, a)
			continue
		}
		config.LateAgents = append(config.LateAgents, legion.LateAgent{Name: a.Name, Define: func(ctx context.Context) (*agent.Agent, error) {
			if err := b.awaitServers(ctx, a); err != nil {
				return nil, err
			}
			handingOut.Lock()
			defer handingOut.Unlock()
			b.handOut(a)
			return a, nil
		}})
	}
	stillTrying := slices.ContainsFunc(b.sortedServers(), func(s *server) bool { return !isClosed(s.tried) })
	err := ctx.Err()
	if err == nil && len(config.Agents) == 0 && !stillTrying {
		// With nothing to serve, the start fails as it does for any other mistake.
		config.Agents, config.LateAgents = all, nil
		b.validate(config)
		err = errors.Join(b.failures(), b.err())
	}
	if err != nil {
		return legion.Config{}, errors.Join(err, closeAll(started))
	}
	b.started.add(started)
	return config, nil
}

func (b *builder) canEquip(root *agent.Agent) bool {
	return !slices.ContainsFunc(b.serversOf(root), func(s *server) bool { return !s.isConnected() })
}

// isValidWith equips an agent, and reports whether the tools that it got leave it fit to run.
func (b *builder) isValidWith(config legion.Config, a *agent.Agent) bool {
	b.handOut(a)
	config.Agents, config.LateAgents = []*agent.Agent{a}, nil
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
func (b *builder) serversOf(root *agent.Agent) []*server {
	family := withDescendants(root)
	return slices.DeleteFunc(b.sortedServers(), func(s *server) bool {
		return !slices.ContainsFunc(s.users, func(a *agent.Agent) bool { return slices.Contains(family, a) })
	})
}

// handOut gives an agent and its descendants the tools of their servers, which
// are connected. Each agent gets them once, and always in the same order.
func (b *builder) handOut(root *agent.Agent) {
	for _, a := range withDescendants(root) {
		if b.equipped[a] {
			continue
		}
		b.equipped[a] = true
		for _, s := range b.sortedServers() {
			if slices.Contains(s.users, a) {
				a.Tools = append(a.Tools, s.tools()...)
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
