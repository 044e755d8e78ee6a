//go:build unix

package process

import (
	"fmt"
	"os/exec"
	"syscall"
)

// watchdogScript says that it is ready, then kills its process group once its
// input closes, which the kernel sees to when this process dies. It outlives
// the signals that a program may send to its own group.
const watchdogScript = `trap '' HUP INT QUIT TERM PIPE USR1 USR2 TSTP TTIN TTOU; echo; read _; kill -s KILL 0`

// startGroup starts cmd in a process group that a watchdog leads. The watchdog
// comes first, so the program is never unwatched; and the group's id cannot be
// reused until kill, which must be called exactly once, has reaped it.
func startGroup(cmd *exec.Cmd) (kill func(), err error) {
	watchdog, err := startWatchdog()
	if err != nil {
		return nil, fmt.Errorf("start the watchdog that ends the program with Legion, which needs /bin/sh: %w", err)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: watchdog.Process.Pid}
	if err := cmd.Start(); err != nil {
		killGroup(watchdog)
		return nil, err
	}
	return func() {
		killGroup(watchdog)
		_ = cmd.Process.Kill() // in case it left the group
	}, nil
}

func startWatchdog() (*exec.Cmd, error) {
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript)
	watchdog.Env, watchdog.Dir = []string{}, "/"
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// The Cmd holds the pipe's other end open until Wait.
	if _, err := watchdog.StdinPipe(); err != nil {
		return nil, err
	}
	ready, err := watchdog.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, err
	}
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		killGroup(watchdog)
		return nil, err
	}
	return watchdog, nil
}

func killGroup(leader *exec.Cmd) {
	_ = syscall.Kill(-leader.Process.Pid, syscall.SIGKILL)
	_ = leader.Wait()
}
