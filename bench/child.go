package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
)

// childVariable holds the order of a child process, which is this program run again.
const childVariable = "LEGION_BENCH_CHILD"

type role string

const (
	// roleVictim starts runs, and is killed in the middle of them.
	roleVictim role = "victim"
	// roleSuccessor recovers the runs of a victim.
	roleSuccessor role = "successor"
	// roleWaiter starts runs that wait for a person, and measures its memory.
	roleWaiter role = "waiter"
	// roleProvider stands in for a model's provider.
	roleProvider role = "provider"
	// roleService serves Legion's HTTP API.
	roleService role = "service"
	// roleWorker is one of several processes that run turns on one database.
	roleWorker role = "worker"
)

// order tells a child process what to do.
type order struct {
	Role      role
	Contender contender
	Address   string
	Runs      int
	AtOnce    int
	Profile   bool
	Behaviour behaviour
	// Provider is the URL of a service's provider, and MemoryBytes its limit or zero.
	Provider    string
	MemoryBytes int
}

// news is what a child writes when it has reached the next point in its role.
type news struct {
	// Steps counts the steps that the child has started.
	Steps int
	// Bytes is how much its memory grew.
	Bytes   int64
	Profile []byte
	// URL is where it serves.
	URL     string
	Traffic traffic
	// Statements counts those that it has sent since its last news.
	Statements int
}

// parent is a child's view of the process that started it.
type parent struct {
	// released is closed when the parent lets the child go, or dies.
	released chan struct{}
	// goOn gets a value each time that the parent tells the child to go on. It is closed with released.
	goOn chan struct{}
}

func (parent) tell(n news) error { return json.NewEncoder(os.Stdout).Encode(n) }

// serveIfChild carries out this process's order, if it has one, and exits.
func serveIfChild() {
	text := os.Getenv(childVariable)
	if text == "" {
		return
	}
	var o order
	err := json.Unmarshal([]byte(text), &o)
	if err == nil {
		err = serve(o)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "bench: %s: %v\n", o.Role, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(o order) error {
	p := parent{released: make(chan struct{}), goOn: make(chan struct{})}
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			p.goOn <- struct{}{}
		}
		close(p.goOn)
		close(p.released)
	}()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	switch o.Role {
	case roleVictim:
		return serveVictim(ctx, o, p)
	case roleSuccessor:
		return serveSuccessor(ctx, o, p)
	case roleProvider:
		return serveProvider(o, p)
	case roleService:
		return serveService(ctx, o, p)
	case roleWorker:
		return serveWorker(ctx, o, p)
	default:
		return serveWaiter(ctx, o, p)
	}
}

type child struct {
	role  role
	cmd   *exec.Cmd
	stdin io.WriteCloser
	news  *json.Decoder
}

func startChild(ctx context.Context, o order) (*child, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self)
	cmd.Env = append(os.Environ(), childVariable+"="+string(text))
	cmd.Stderr = os.Stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return &child{role: o.Role, cmd: cmd, stdin: stdin, news: json.NewDecoder(stdout)}, cmd.Start()
}

func (c *child) next() (n news, err error) {
	if err = c.news.Decode(&n); err != nil {
		err = fmt.Errorf("the %s process ended early: %w", c.role, err)
	}
	return n, err
}

func (c *child) goOn() error {
	_, err := fmt.Fprintln(c.stdin)
	return err
}

// release lets the child go, and returns its last news.
func (c *child) release() (news, error) {
	c.stdin.Close()
	return c.next()
}

// kill sends SIGKILL and waits for the child to be gone. It may be called again.
func (c *child) kill() {
	_ = c.cmd.Process.Kill()
	_ = c.cmd.Wait()
}
