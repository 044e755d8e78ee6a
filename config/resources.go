package config

import (
	"errors"
	"io"
	"sync"

	"github.com/legion-go/legion/sandbox"
)

// resources are what a file's builds have started.
type resources struct {
	mu      sync.Mutex
	shared  *sandbox.Sandbox
	closers []io.Closer
}

// sandbox returns the one that all agents share. It has no process until a snippet runs.
func (r *resources) sandbox(options ...sandbox.Option) *sandbox.Sandbox {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.shared == nil {
		r.shared = sandbox.New(options...)
		r.closers = append(r.closers, r.shared)
	}
	return r.shared
}

func (r *resources) add(closers []io.Closer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closers = append(r.closers, closers...)
}

func (r *resources) close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	closers := r.closers
	r.shared = nil
	r.closers = nil
	return closeAll(closers)
}

// closeAll closes them side by side, since each server may take its time to exit.
func closeAll(closers []io.Closer) error {
	errs := make([]error, len(closers))
	var wg sync.WaitGroup
	for i, c := range closers {
		wg.Go(func() { errs[i] = c.Close() })
	}
	wg.Wait()
	return errors.Join(errs...)
}
