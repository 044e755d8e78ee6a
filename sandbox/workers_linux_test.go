package sandbox_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/sandbox"
)

func proc(pid int, file string) string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	return string(data)
}

func children(pid int) []int {
	var pids []int
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid))
	for _, thread := range threads {
		for child := range strings.FieldsSeq(proc(pid, "task/"+filepath.Base(thread)+"/children")) {
			n, _ := strconv.Atoi(child)
			pids = append(pids, n)
		}
	}
	return pids
}

func onlyChild(t *testing.T, pid int) int {
	t.Helper()
	pids := children(pid)
	if len(pids) != 1 {
		t.Fatalf("process %d has children %v, want one", pid, pids)
	}
	return pids[0]
}

// awaitExit counts a zombie as ended, since an orphan's new parent may be slow to reap it.
func awaitExit(t *testing.T, pid int) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if stat := proc(pid, "stat"); stat == "" || strings.Contains(stat, ") Z ") {
			return
		}
	}
	_ = syscall.Kill(pid, syscall.SIGKILL)
	t.Fatalf("worker %d is still alive", pid)
}

func TestAWorkerStartsOnDemandWithNoEnvironment(t *testing.T) {
	box := newSandbox(t)
	script := box.Open(snippet(`1`))
	if pids := children(os.Getpid()); len(pids) > 0 {
		t.Fatalf("workers %v started early", pids)
	}
	advance(t, script)
	if got := proc(onlyChild(t, os.Getpid()), "environ"); got != "LEGION_SANDBOX_WORKER=3,4\x00TZ=UTC\x00" {
		t.Errorf("the worker's environment is %q", got)
	}
	box.Close()
	if pids := children(os.Getpid()); len(pids) > 0 {
		t.Errorf("workers %v outlived Close", pids)
	}
}

func TestEveryThreadOfAWorkerIsConfined(t *testing.T) {
	if _, err := arch.GetInfo(""); err != nil || !seccomp.Supported() {
		t.Skip("this system has no seccomp")
	}
	// Unlike os.Open, this leaves the file open in every child, as a shell's redirection does.
	dir := t.TempDir()
	leaked, err := syscall.Open(dir, syscall.O_RDONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(leaked)

	code := `[new Date(0).getHours(), new Date(2030, 6, 1).getTimezoneOffset()]`
	wantResult(t, run(t, newSandbox(t), snippet(code)), `[0,0]`)
	worker := onlyChild(t, os.Getpid())
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", worker))
	if len(threads) == 0 {
		t.Fatal("found no thread of the worker")
	}
	for _, thread := range threads {
		status := proc(worker, "task/"+filepath.Base(thread)+"/status")
		if !strings.Contains(status, "NoNewPrivs:\t1") || !strings.Contains(status, "Seccomp:\t2") {
			t.Errorf("%s is not confined", thread)
		}
	}
	if target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", worker, leaked)); target == dir {
		t.Error("the worker holds a file of its parent's")
	}
}

func TestAnIdleWorkerEnds(t *testing.T) {
	box := newSandbox(t, sandbox.IdleTimeout(time.Nanosecond))
	script := box.Open(snippet(`tools.echo()`))
	advance(t, script)
	pid := onlyChild(t, os.Getpid())
	wantResult(t, advance(t, script, value(0, `1`)), `1`)
	awaitExit(t, pid)
	wantResult(t, run(t, box, snippet(`2`)), `2`)
}

func TestAWorkerKilledFromOutsideBlamesNobody(t *testing.T) {
	box := newSandbox(t)
	s := snippet(`if (await tools.echo() === 1) for (;;) {} "fine"`)
	_, ended := launch(t.Context(), t, box, s)
	if err := syscall.Kill(onlyChild(t, os.Getpid()), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if got := <-ended; got.err == nil {
		t.Errorf("got %v, want a loss", got.progress)
	}
	wantResult(t, run(t, box, s), `"fine"`)
}

func TestAThousandWaitingSnippetsShareAFewWorkers(t *testing.T) {
	box := newFastSandbox(t)
	scripts := make([]agent.Script, 1000)
	for i := range scripts {
		scripts[i] = box.Open(snippet(fmt.Sprintf(`await tools.echo() + %d`, i)))
	}
	advanceAll(t, scripts)
	if n := box.InMemory(); n != len(scripts) {
		t.Errorf("only %d scripts are in memory", n)
	}
	if pids := children(os.Getpid()); len(pids) > 4 {
		t.Errorf("%d workers are running", len(pids))
	}
	for i, script := range scripts {
		wantResult(t, advance(t, script, value(0, strconv.Itoa(i))), strconv.Itoa(2*i))
	}
}

func TestRunawayAllocationLeavesMemoryFlat(t *testing.T) {
	box := newFastSandbox(t, sandbox.Workers(1))
	s := snippet(`const a = []; for (;;) a.push(new ArrayBuffer(1e5))`)
	s.Memory = 16 << 20
	measure := func(runs int) (host, worker int) {
		for range runs {
			wantError(t, run(t, box, s), "memory limit")
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc), workerMemory(t, "VmRSS")
	}
	host, worker := measure(3)
	hostAfter, workerAfter := measure(30)
	if hostAfter-host > 1<<20 || workerAfter-worker > 6*s.Memory {
		t.Errorf("the host grew by %d bytes and the worker by %d", hostAfter-host, workerAfter-worker)
	}
}

func TestNoWorkerOutlivesAKilledParent(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		_, ended := launch(t.Context(), t, newSandbox(t), snippet(native))
		fmt.Println("running")
		<-ended
		return
	}
	for _, frozen := range []bool{false, true} {
		parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		parent.Env = append(os.Environ(), "BE_THE_PARENT=1")
		stdout, err := parent.StdoutPipe()
		if err != nil {
			t.Fatal(err)
		}
		if err := parent.Start(); err != nil {
			t.Fatal(err)
		}
		if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "running\n" {
			t.Fatalf("the parent printed %q", line)
		}
		worker := onlyChild(t, parent.Process.Pid)
		if frozen {
			_ = syscall.Kill(worker, syscall.SIGSTOP)
		}
		_ = parent.Process.Kill()
		_ = parent.Wait()
		awaitExit(t, worker)
	}
}
