package process

import (
	"fmt"
	"os/exec"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// killedStatus is STATUS_CONTROL_C_EXIT, an exit status that the program did not choose.
const killedStatus = 0xC000013A

// group is a program with its descendants.
type group struct{ job windows.Handle }

// startGroup starts cmd in a job object, whose processes Windows ends when this
// process's handle to it closes. The program is suspended until it is in the
// job, so no child escapes. The group's kill must be called exactly once.
func startGroup(cmd *exec.Cmd) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("create a job object: %w", err)
	}
	g := &group{job}
	if err := startInJob(cmd, job); err != nil {
		g.kill()
		return nil, err
	}
	return g, nil
}

// askToEnd reports that Windows has no signal that asks any program to end.
func (g *group) askToEnd(time.Duration) bool { return false }

func (g *group) kill() {
	_ = windows.TerminateJobObject(g.job, killedStatus)
	_ = windows.CloseHandle(g.job)
}

// release takes the place of kill, and lets the job's processes run on.
func (g *group) release() {
	_ = setLimitFlags(g.job, 0)
	_ = windows.CloseHandle(g.job)
}

// reapOrphans has nothing to do, since Windows has no zombies.
func (g *group) reapOrphans() {}

func setLimitFlags(job windows.Handle, flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

func startInJob(cmd *exec.Cmd, job windows.Handle) error {
	if err := setLimitFlags(job, windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE); err != nil {
		return fmt.Errorf("set up a job object: %w", err)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := assignAndResume(job, cmd.Process.Pid); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return fmt.Errorf("put the program in a job object: %w", err)
	}
	return nil
}

func assignAndResume(job windows.Handle, pid int) error {
	const access = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME
	handle, err := windows.OpenProcess(access, false, uint32(pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	if err := windows.AssignProcessToJobObject(job, handle); err != nil {
		return err
	}
	if status, _, _ := resumeProcess.Call(uintptr(handle)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}
