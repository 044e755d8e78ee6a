package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

// attach lets the worker inherit the pipes' handles, and returns their numbers as workerVariable's value.
func attach(cmd *exec.Cmd, in, out *os.File) string {
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CreationFlags:              syscall.CREATE_NEW_PROCESS_GROUP,
		AdditionalInheritedHandles: []syscall.Handle{syscall.Handle(in.Fd()), syscall.Handle(out.Fd())},
	}
	return fmt.Sprintf("%d,%d", in.Fd(), out.Fd())
}
