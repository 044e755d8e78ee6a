package confine

import (
	"errors"
	"os"
	"runtime"
	"slices"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"
)

// needed are the system calls of Go's runtime, the C library's threads and the engine's allocator,
// on all architectures. None of them names a file, makes a socket or starts a program.
var needed = []string{
	// Descriptors that are already open.
	"read", "pread64", "write", "writev", "close",
	"epoll_create1", "epoll_ctl", "epoll_wait", "epoll_pwait", "epoll_pwait2", "eventfd2",
	// Memory.
	"brk", "mmap", "mmap2", "mremap", "munmap", "mprotect", "madvise", "mincore", "membarrier",
	// Threads.
	"clone", "clone3", "futex", "futex_time64", "set_robust_list", "rseq", "getpid", "gettid",
	"arch_prctl", "set_thread_area", "set_tls", "sched_yield", "sched_getaffinity", "exit", "exit_group",
	// Signals.
	"rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigreturn", "sigaltstack", "restart_syscall",
	// Time and random numbers.
	"clock_gettime", "clock_gettime64", "gettimeofday", "nanosleep", "clock_nanosleep",
	"clock_nanosleep_time64", "getrandom",
}

// filterSystemCalls makes every other system call fail. It closes what Landlock leaves open: the
// modes and times of files and, before its newest versions, UDP, Unix sockets and signals.
func filterSystemCalls() error {
	known, err := arch.GetInfo("")
	if err != nil || !seccomp.Supported() {
		return nil //nolint:nilerr // The architecture or the kernel has no filter to offer.
	}
	allowed := seccomp.SyscallGroup{
		Action: seccomp.ActionAllow,
		Names: slices.DeleteFunc(slices.Clone(needed), func(name string) bool {
			_, exists := known.SyscallNames[name]
			return !exists
		}),
		// Go preempts a goroutine by a signal to its own process.
		NamesWithCondtions: []seccomp.NameWithConditions{{
			Name:       "tgkill",
			Conditions: []seccomp.Condition{{Argument: 0, Operation: seccomp.Equal, Value: uint64(os.Getpid())}},
		}},
	}
	// The thread that loads the filter must be the one that gave up new privileges.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err = seccomp.LoadFilter(seccomp.Filter{
		NoNewPrivs: true,
		Flag:       seccomp.FilterFlagTSync,
		Policy:     seccomp.Policy{DefaultAction: seccomp.ActionErrno, Syscalls: []seccomp.SyscallGroup{allowed}},
	})
	if errors.Is(err, unix.EINVAL) {
		return nil // The kernel was built without filters.
	}
	return err
}
