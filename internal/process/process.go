// Package process runs a program whose descendants all end when it exits, when
// it is killed, and when this process dies, however it dies. The exception is [Spec.LeavesJob].
package process

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/legion-go/legion/internal/redact"
)

const (
	// pipeGrace is how long a read waits for more from a program that has ended.
	// Only a descendant that left the group can hold the pipe open that long.
	pipeGrace = 2 * time.Second
	// exitLatency is enough time to learn of an exit that has already happened.
	exitLatency = 50 * time.Millisecond
)

// Process is a started program. Its owner must call Close.
type Process struct {
	Stdin io.WriteCloser
	// Stdout ends shortly after the program, at the latest, with all that it wrote.
	Stdout io.Reader
	// Secrets are those of the [Spec] when the program started.
	Secrets redact.Secrets

	stdout, stderr *output
	tail           tail
	state          *os.ProcessState

	reaped  chan struct{} // closed when the program itself has ended
	exited  chan struct{} // closed when its group has been killed too
	drained chan struct{} // closed when standard error has ended

	// mu guards the rest. Stop holds it through the grace, which keeps wait from killing the group.
	mu      sync.Mutex
	group   *group // nil once it has been killed or released
	stopped bool
}

// Start runs spec with more variables, each NAME=value. After an error the program has not run.
func Start(spec Spec, variables ...string) (*Process, error) {
	if err := spec.Find(); err != nil {
		return nil, spec.explain(err)
	}
	inR, inW, inErr := os.Pipe()
	outR, outW, outErr := os.Pipe()
	errR, errW, errErr := os.Pipe()
	defer closeAll(inR, outW, errW)
	cmd := spec.command(variables)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = inR, outW, errW

	var g *group
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		g, err = startGroup(cmd)
	}
	if err != nil {
		closeAll(inW, outR, errR)
		return nil, spec.explain(err)
	}
	stdout := &output{pipe: outR}
	secrets := spec.Secrets()
	p := &Process{
		Stdin:   inW,
		Stdout:  stdout,
		Secrets: secrets,
		stdout:  stdout,
		stderr:  &output{pipe: errR},
		tail:    tail{secrets: secrets},
		reaped:  make(chan struct{}),
		exited:  make(chan struct{}),
		drained: make(chan struct{}),
		group:   g,
	}
	go p.drain()
	go func() {
		p.wait(cmd, spec.LeavesJob)
		g.reapOrphans()
	}()
	return p, nil
}

func (p *Process) drain() {
	defer close(p.drained)
	_, _ = io.Copy(&p.tail, p.stderr)
}

func (p *Process) wait(cmd *exec.Cmd, leavesJob bool) {
	defer close(p.exited)
	_ = cmd.Wait() // the state says how it ended
	p.state = cmd.ProcessState
	close(p.reaped)
	if leavesJob && p.state.Success() {
		p.releaseDescendants()
	}
	p.Kill()
	deadline := time.Now().Add(pipeGrace)
	p.stdout.stopWaitingAt(deadline)
	p.stderr.stopWaitingAt(deadline)
}

// releaseDescendants leaves them to run for as long as they like, unless the program was stopped.
func (p *Process) releaseDescendants() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.group != nil && !p.stopped {
		p.group.release()
		p.group = nil
	}
}

// Stop asks the program and its descendants to end, with SIGTERM, and kills what
// is left after the grace. Windows has no way to ask, so there it kills at once.
func (p *Process) Stop(grace time.Duration) {
	// A program that finished while this process was paused must not count as stopped.
	if closedWithin(exitLatency, p.reaped) {
		return
	}
	defer p.Kill()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.group == nil {
		return
	}
	p.stopped = true
	if asked := p.group.askToEnd(grace); asked {
		// A wrapper may exit before its child has tidied up. The child still holds standard error.
		closedWithin(grace, p.reaped, p.drained)
	}
}

func closedWithin(limit time.Duration, events ...chan struct{}) bool {
	timeout := time.After(limit)
	for _, event := range events {
		select {
		case <-event:
		case <-timeout:
			return false
		}
	}
	return true
}

// Kill ends the program and its descendants, after any grace that Stop has given them.
// It may be called at any time, and again.
func (p *Process) Kill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.group != nil {
		p.group.kill()
		p.group = nil
	}
}

// Exited is closed once the program has ended and its descendants have been killed.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Close kills what still runs, frees everything, and returns how the program ended.
// It may be called again.
func (p *Process) Close() Exit {
	p.Kill()
	<-p.exited
	<-p.drained
	closeAll(p.Stdin, p.stdout.pipe, p.stderr.pipe)
	return Exit{Stopped: p.stopped, state: p.state, stderr: p.tail.String()}
}

func closeAll(files ...io.Closer) {
	for _, f := range files {
		_ = f.Close()
	}
}

// usualAtOnce is how many programs may run at once where open files are not short.
const usualAtOnce = 256
