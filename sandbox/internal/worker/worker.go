// Package worker is the process in which snippets run.
package worker

import (
	"bufio"
	"context"
	"io"
	"runtime"
	"sync"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/sandbox/internal/interp"
	"github.com/legion-go/legion/sandbox/internal/wire"
)

const (
	// grace is how long a script has to notice an interrupt before it counts as stuck.
	grace = time.Second
	// shortRun is too little time for code to grow a large stack.
	shortRun = time.Millisecond
	// jobBytes is roughly what a script's goroutine and the records of its VM take.
	jobBytes = 64 << 10
)

// worker gives each script a goroutine, so that Go's scheduler shares the
// processors between them and a runaway script delays no other.
type worker struct {
	// spare hands a job to a goroutine whose VM is ready.
	spare chan *job

	mu   sync.Mutex
	jobs map[uint64]*job

	writing sync.Mutex
	out     io.Writer
}

// job is a script that has begun.
type job struct {
	id      uint64
	snippet *agent.Snippet
	// overhead is roughly what the script holds beside its heap.
	overhead int
	requests chan wire.Request
	ctx      context.Context
	stop     context.CancelFunc
}

// Serve runs scripts until in ends, as it does when the parent dies. It never
// waits for a script. The process must exit when it returns.
func Serve(in io.Reader, out io.Writer) error {
	w := &worker{spare: make(chan *job), jobs: map[uint64]*job{}, out: out}
	go w.standBy()
	w.send(wire.Signal(wire.Ready, 0))
	r := bufio.NewReaderSize(in, wire.ReadBuffer)
	for {
		if err := w.receive(r); err != nil {
			return err
		}
		// The next read blocks its thread. Let the script have this one, rather than wait for another to wake.
		runtime.Gosched()
	}
}

func (w *worker) receive(r io.Reader) error {
	header, err := wire.ReadHeader(r)
	if err != nil {
		return err
	}
	if header.Kind == wire.Close {
		w.forget(header.Script)
		return nil
	}
	payload, err := header.ReadPayload(r)
	if err != nil {
		return err
	}
	request, err := wire.DecodeRequest(payload)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if request.Snippet != nil {
		w.jobs[header.Script] = w.start(header.Script, request.Snippet, len(payload))
	}
	if j := w.jobs[header.Script]; j != nil {
		j.requests <- request // has room: a script's requests do not overlap
	}
	return nil
}

// start begins a script. Its snippet refers to the request that it came in, and so keeps all of that in memory.
func (w *worker) start(id uint64, snippet *agent.Snippet, requestSize int) *job {
	j := &job{id: id, snippet: snippet, overhead: jobBytes + requestSize, requests: make(chan wire.Request, 1)}
	j.ctx, j.stop = context.WithCancel(context.Background())
	select {
	case w.spare <- j:
	default:
		go func() { w.run(j, interp.New()) }()
	}
	return j
}

func (w *worker) forget(id uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if j := w.jobs[id]; j != nil {
		j.stop()
		close(j.requests)
		delete(w.jobs, id)
	}
}

// standBy prepares a VM before it is needed, and starts its own successor when a job takes it.
func (w *worker) standBy() {
	script := interp.New()
	j := <-w.spare
	go w.standBy()
	w.run(j, script)
}

// run answers a script's requests until it ends or is closed, and then frees it.
func (w *worker) run(j *job, script *interp.Script) {
	for request := range j.requests {
		start := time.Now()
		progress := w.advance(j, script, request)
		usage := wire.Usage{Elapsed: time.Since(start), Memory: j.overhead + script.Resident()}
		w.send(wire.ProgressFrame(wire.Reply, j.id, progress, usage))
		if progress.Done {
			break
		}
		if usage.Elapsed > shortRun {
			// Recursion may have grown the engine's stack and this goroutine's by megabytes.
			script.FreeStack()
			go w.run(j, script)
			return
		}
	}
	w.forget(j.id)
	script.Close()
}

// advance interrupts the script when its time is up or it is closed.
func (w *worker) advance(j *job, script *interp.Script, request wire.Request) agent.Progress {
	ctx, cancel := context.WithTimeout(j.ctx, request.TimeLeft)
	defer cancel()
	if ctx.Err() != nil {
		script.Interrupt()
	}
	returned := make(chan struct{})
	defer close(returned)
	stop := context.AfterFunc(ctx, func() {
		script.Interrupt()
		select {
		case <-returned:
		case <-time.After(grace):
			w.send(wire.ProgressFrame(wire.Stuck, j.id, script.Stuck(j.snippet), wire.Usage{}))
		}
	})
	defer stop()
	return script.Advance(request)
}

func (w *worker) send(frame []byte) {
	w.writing.Lock()
	defer w.writing.Unlock()
	_, _ = w.out.Write(frame) // fails only when the parent is gone, and then Serve returns
}
