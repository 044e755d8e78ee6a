// Package process runs a program whose descendants all end when it exits, when
// it is killed, and when this process dies, however it dies.
package process

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// pipeGrace is how long the output of a program that has ended may stay open.
// Only a descendant that left the group can hold it that long.
const pipeGrace = 2 * time.Second

// Process is a started program. Its owner must call Close.
type Process struct {
	// Stdin and Stdout are pipes. Shortly after the program ends, a read that
	// is still waiting fails with os.ErrClosed.
	Stdin  io.WriteCloser
	Stdout io.ReadCloser

	kill    func()
	exited  chan struct{}
	state   *os.ProcessState
	hangUp  *time.Timer
	stderr  *os.File
	tail    tail
	drained chan struct{}
}

// Start runs spec with more variables, each NAME=value. After an error the program has not run.
func Start(spec Spec, variables ...string) (*Process, error) {
	inR, inW, inErr := os.Pipe()
	outR, outW, outErr := os.Pipe()
	errR, errW, errErr := os.Pipe()
	defer closeAll(inR, outW, errW)
	cmd := spec.command(variables)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = inR, outW, errW

	var kill func()
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		kill, err = startGroup(cmd)
	}
	if err != nil {
		closeAll(inW, outR, errR)
		return nil, err
	}
	p := &Process{
		Stdin: inW, Stdout: outR, stderr: errR, tail: tail{secrets: spec.Secrets()},
		kill: sync.OnceFunc(kill), exited: make(chan struct{}), drained: make(chan struct{}),
	}
	go p.drain()
	go p.wait(cmd)
	return p, nil
}

func (p *Process) drain() {
	defer close(p.drained)
	_, _ = io.Copy(&p.tail, p.stderr)
}

func (p *Process) wait(cmd *exec.Cmd) {
	defer close(p.exited)
	_ = cmd.Wait() // the state says how it ended
	p.state = cmd.ProcessState
	p.kill()
	p.hangUp = time.AfterFunc(pipeGrace, p.closePipes)
}

// Kill ends the program and its descendants. It may be called at any time, and again.
func (p *Process) Kill() { p.kill() }

// Exited is closed once the program has ended and its descendants have been killed.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Close kills what still runs, frees everything, and returns how the program ended.
// It may be called again.
func (p *Process) Close() Exit {
	p.kill()
	<-p.exited
	<-p.drained
	p.hangUp.Stop()
	p.closePipes()
	return Exit{state: p.state, stderr: p.tail.String()}
}

func (p *Process) closePipes() { closeAll(p.Stdin, p.Stdout, p.stderr) }

func closeAll(files ...io.Closer) {
	for _, f := range files {
		_ = f.Close()
	}
}
