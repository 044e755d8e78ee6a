//go:build unix

package process

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// watchdogScript says that it is ready, then kills its process group once its
// input closes, which the kernel sees to when this process dies. Until then it
// takes orders: "group ID" names another group to kill, and "grace SECONDS" a
// time to wait first. It outlives the signals that a program may send to its own group.
const watchdogScript = `trap '' HUP INT QUIT TERM PIPE USR1 USR2 TSTP TTIN TTOU; echo
while read order value; do
	case $order in group) group=-$value;; grace) grace=$value;; esac
done
[ "$grace" ] && sleep "$grace"
kill -s KILL -- $group 0`

// group is a program with its descendants, and the watchdog that ends them with this process.
type group struct {
	id       int
	program  *os.Process
	watchdog *exec.Cmd
	orders   io.Writer
}

// startGroup starts cmd in a process group that a watchdog leads. The watchdog
// comes first, so the program is never unwatched; and the group's id cannot be
// reused until kill, which must be called exactly once, has reaped it.
//
// At a terminal, a program in that group would be stopped for good when it read
// /dev/tty. There it gets a session of its own, which has no terminal, and the
// watchdog is told of it straight after it starts.
func startGroup(cmd *exec.Cmd) (*group, error) {
	g, err := startWatchdog()
	if err != nil {
		return nil, fmt.Errorf("start the watchdog that ends the program with Legion, "+
			"which needs /bin/sh: %w", err)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id}
	if HasTerminal() {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	}
	if err := cmd.Start(); err != nil {
		g.kill()
		return nil, err
	}
	g.program = cmd.Process
	if cmd.SysProcAttr.Setsid {
		g.id = cmd.Process.Pid
		_, _ = fmt.Fprintln(g.orders, "group", g.id)
	}
	return g, nil
}

func startWatchdog() (*group, error) {
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript)
	watchdog.Env = []string{"PATH=/bin:/usr/bin:" + os.Getenv("PATH")}
	watchdog.Dir = "/"
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// The Cmd holds this pipe open until Wait.
	orders, err := watchdog.StdinPipe()
	if err != nil {
		return nil, err
	}
	ready, err := watchdog.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, err
	}
	g := &group{id: watchdog.Process.Pid, watchdog: watchdog, orders: orders}
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		g.kill()
		return nil, err
	}
	return g, nil
}

// askToEnd sends SIGTERM, and reports that it could. The group keeps its grace
// even if this process exits meanwhile, as it does after Ctrl-C.
func (g *group) askToEnd(grace time.Duration) bool {
	_, _ = fmt.Fprintln(g.orders, "grace", int(grace.Seconds()))
	_ = syscall.Kill(-g.id, syscall.SIGTERM)
	_ = syscall.Kill(-g.id, syscall.SIGCONT) // A stopped process runs no handler.
	return true
}

func (g *group) kill() {
	_ = syscall.Kill(-g.id, syscall.SIGKILL)
	_ = syscall.Kill(-g.watchdog.Process.Pid, syscall.SIGKILL)
	_ = g.watchdog.Wait()
	if g.program != nil {
		_ = g.program.Kill() // in case it left the group
	}
}

// release takes the place of kill, and ends only the watchdog.
func (g *group) release() {
	_ = g.watchdog.Process.Kill()
	_ = g.watchdog.Wait()
}

// reapOrphans waits for the descendants to end. They are children of this process if it is a
// container's first. Call it once the program has been waited for, or it could take that exit status too.
func (g *group) reapOrphans() {
	if os.Getpid() != 1 {
		return
	}
	for {
		_, err := syscall.Wait4(-g.id, nil, 0, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}
