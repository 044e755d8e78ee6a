package sandbox

import (
	"os"
	"os/exec"
	"syscall"
)

// executable is the running program, even if a deploy has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// attach passes the pipes to the worker and returns workerVariable's value. In a
// process group of its own, the worker is spared a Ctrl-C meant for its parent.
func attach(cmd *exec.Cmd, in, out *os.File) string {
	cmd.ExtraFiles = []*os.File{in, out}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	return "3,4"
}
