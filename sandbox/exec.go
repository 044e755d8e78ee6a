package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/legion-go/legion/sandbox/internal/confine"
	"github.com/legion-go/legion/sandbox/internal/worker"
)

// workerVariable makes a process a worker. Its value names the two pipes. They are
// not the standard streams, which other packages' init functions may use.
const workerVariable = "LEGION_SANDBOX_WORKER"

func init() {
	pipes, isWorker := os.LookupEnv(workerVariable)
	if !isWorker {
		return
	}
	if err := serve(pipes); !errors.Is(err, io.EOF) {
		fmt.Fprintf(os.Stderr, "sandbox worker (%s is set): %v\n", workerVariable, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(pipes string) error {
	var requests, replies uintptr
	if _, err := fmt.Sscanf(pipes, "%d,%d", &requests, &replies); err != nil {
		return err
	}
	if err := confine.Self(requests, replies); err != nil {
		return err
	}
	// That is ample for the engine's limit on call depth, and far below Go's default.
	const maxStack = 250 << 20
	debug.SetMaxStack(maxStack)
	// A goroutine that runs init is tied to its thread, which makes it slow to wake.
	served := make(chan error)
	go func() { served <- worker.Serve(os.NewFile(requests, "requests"), os.NewFile(replies, "replies")) }()
	return <-served
}

// run starts the worker, and returns when it and the goroutines that serve it have ended.
func (p *process) run(program func() (string, error)) {
	// Linux kills the worker when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	var stderr excerpt
	cmd, requests, replies, err := p.start(program, &stderr)
	if err != nil {
		p.kill(fmt.Errorf("starting a worker: %w", err))
		return
	}
	var pumps sync.WaitGroup
	pumps.Go(func() { p.write(requests) })
	pumps.Go(func() { p.read(replies) })
	_ = cmd.Wait() // ProcessState says more: even status 0 is a failure
	p.fail(fmt.Errorf("%v; it printed %q", cmd.ProcessState, stderr))
	requests.Close()
	replies.Close()
	pumps.Wait()
}

func (p *process) start(
	program func() (string, error), stderr io.Writer,
) (cmd *exec.Cmd, requests, replies *os.File, err error) {
	path, err := program()
	if err != nil {
		return nil, nil, nil, err
	}
	workerIn, requests, err := os.Pipe()
	if err != nil {
		return nil, nil, nil, err
	}
	defer workerIn.Close()
	replies, workerOut, err := os.Pipe()
	if err != nil {
		requests.Close()
		return nil, nil, nil, err
	}
	defer workerOut.Close()

	cmd = exec.CommandContext(p.ctx, path)
	cmd.Args = []string{"legion-sandbox-worker"}
	cmd.Env = []string{workerVariable + "=" + attach(cmd, workerIn, workerOut), "TZ=UTC"}
	cmd.Stderr = stderr
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		requests.Close()
		replies.Close()
		return nil, nil, nil, err
	}
	return cmd, requests, replies, nil
}

// excerpt keeps the start of what is written to it.
type excerpt []byte

func (e *excerpt) Write(b []byte) (int, error) {
	const longest = 512
	room := longest - len(*e)
	*e = append(*e, b[:min(len(b), room)]...)
	return len(b), nil
}
