package server_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

const (
	subscribers = 10_000
	// subscribeTo makes the test binary the benchmark's clients, so that their memory is another process's.
	subscribeTo = "LEGION_TEST_SUBSCRIBE_TO"
)

// holdSubscriptions follows one agent on each connection, says when all have
// caught up, and keeps them open until its input ends.
func holdSubscriptions(address string) {
	conns := make([]net.Conn, subscribers)
	for i := range conns {
		conns[i] = must(net.Dial("tcp", address))
		must(fmt.Fprintf(conns[i], "GET /chat/c%d/events HTTP/1.1\r\nHost: localhost\r\n\r\n", i))
		for lines := bufio.NewReader(conns[i]); must(lines.ReadString('\n')) != "event: turn_ended\n"; {
		}
	}
	fmt.Println("idle")
	must(io.Copy(io.Discard, os.Stdin))
	runtime.KeepAlive(conns)
}

func memoryInUse() (heap, stacks float64) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The second empties the pools.
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapInuse), float64(stats.StackInuse)
}

// BenchmarkIdleSubscribers reports the server's heap and stacks for each of
// 10,000 SSE subscribers, each to its own agent. Run it with -benchtime=1x.
func BenchmarkIdleSubscribers(b *testing.B) {
	writer := start(b, setup{})
	for i := range subscribers {
		must(writer.rt.Agent("echo", fmt.Sprint("c", i)).Call(b.Context(), "hi"))
	}
	// The writer's memory must not be freed while the subscribers' is counted.
	equal(b, writer.rt.Close(), nil)
	p := start(b, setup{store: writer.store})
	heapBefore, stacksBefore := memoryInUse()
	var heap, stacks float64
	for b.Loop() {
		clients := exec.CommandContext(b.Context(), must(os.Executable()))
		clients.Env = append(os.Environ(), subscribeTo+"="+strings.TrimPrefix(p.url, "http://"))
		clients.Stderr = os.Stderr
		hold, said := must(clients.StdinPipe()), must(clients.StdoutPipe())
		equal(b, clients.Start(), nil)
		equal(b, must(bufio.NewReader(said).ReadString('\n')), "idle\n")
		heap, stacks = memoryInUse()
		hold.Close()
		equal(b, clients.Wait(), nil)
	}
	heap, stacks = (heap-heapBefore)/subscribers, (stacks-stacksBefore)/subscribers
	b.ReportMetric(heap, "heap-B/subscriber")
	b.ReportMetric(stacks, "stack-B/subscriber")
	b.ReportMetric(heap+stacks, "B/subscriber")
}
