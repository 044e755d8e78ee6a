// Package sandbox runs the JavaScript that a model writes in code mode.
//
// Snippets run on QuickJS in a few worker processes. A worker is this same
// program, started again with an empty environment; this package's init
// function takes it over, so main never runs there. The init functions of other
// packages may. A snippet has no file, network or environment access. On Linux
// the kernel also denies files and the network to its worker. See docs/code-mode.md.
package sandbox

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/defaults"
)

var errSandboxClosed = errors.New("the sandbox is closed")

// Sandbox is an [agent.Sandbox]. It is safe for concurrent use, and one can
// serve every agent in a program.
type Sandbox struct {
	maxWorkers  int
	idleTimeout time.Duration
	memory      int
	budget      *budget
	// program returns the path of the file that a worker runs.
	program func() (string, error)

	ctx     context.Context
	close   context.CancelCauseFunc
	running sync.WaitGroup

	mu         sync.Mutex
	lastScript uint64
	workers    []*process
	quarantine quarantine
}

var _ agent.Sandbox = (*Sandbox)(nil)

// Option configures a [Sandbox].
type Option func(*Sandbox)

// Workers sets how many worker processes share the snippets. After a worker
// has crashed, one more may run for a while. The default, which a value below 1
// also selects, is GOMAXPROCS, but at least 2 and at most 4.
func Workers(n int) Option { return func(s *Sandbox) { s.maxWorkers = n } }

// IdleTimeout sets how long a worker with no snippet lives on. The default,
// which a value of zero or less also selects, is one minute.
func IdleTimeout(d time.Duration) Option { return func(s *Sandbox) { s.idleTimeout = d } }

// Memory sets how many bytes the workers may use between them. Snippets that do not fit wait their turn, but one
// always runs, whatever its own limit. The default, which a value below 1 also selects, is 1 GB, or a quarter of
// Go's memory limit if that is less.
func Memory(bytes int) Option { return func(s *Sandbox) { s.memory = bytes } }

// New returns a sandbox. It starts no process or goroutine until a snippet runs.
func New(options ...Option) *Sandbox {
	s := &Sandbox{program: executable}
	for _, option := range options {
		option(s)
	}
	if s.maxWorkers < 1 {
		const least, most = 2, 4
		s.maxWorkers = min(max(runtime.GOMAXPROCS(0), least), most)
	}
	if s.idleTimeout <= 0 {
		s.idleTimeout = time.Minute
	}
	if s.memory < 1 {
		s.memory = defaults.SandboxMemory()
	}
	// The rest is for the workers themselves, and for what a running snippet uses beside its heap.
	const percentForSnippets = 80
	s.budget = newBudget(max(int64(s.memory)/100*percentForSnippets, 1))
	s.ctx, s.close = context.WithCancelCause(context.Background())
	return s
}

// Open returns a script that has not begun. It does no I/O. The script keeps
// the settlements that it is given, so their values must not be changed afterwards.
func (s *Sandbox) Open(snippet agent.Snippet) agent.Script {
	return newScript(s, snippet)
}

// Close kills the workers and waits until they have ended. Advancing an
// unfinished script fails from then on. Close may be called again.
func (s *Sandbox) Close() error {
	s.mu.Lock()
	s.close(errSandboxClosed)
	s.mu.Unlock()
	s.running.Wait()
	return nil
}
