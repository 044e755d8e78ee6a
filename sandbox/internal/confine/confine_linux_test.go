package confine

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// fixture is what a test has set up for its child process to try.
type fixture struct {
	// Confinement is a key of confinements.
	Confinement    string
	Dir            string
	TCP, UDP, Unix string
}

const fixtureVariable = "CONFINE_TEST_FIXTURE"

var confinements = map[string]func() error{
	"none":     func() error { return nil },
	"Landlock": denyAccess,
	"all":      func() error { return Self() },
}

func TestMain(m *testing.M) {
	var f fixture
	if json.Unmarshal([]byte(os.Getenv(fixtureVariable)), &f) != nil {
		os.Exit(m.Run())
	}
	if err := f.beChild(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	syscall.Exit(0) // Unlike os.Exit, it writes no coverage files.
}

// beChild prints which attempts succeed, on a thread that is older than the confinement.
func (f fixture) beChild() error {
	started, confined, done := make(chan struct{}), make(chan struct{}), make(chan error)
	go func() {
		runtime.LockOSThread()
		close(started)
		<-confined
		succeeded := map[string]bool{}
		for name, err := range f.attempt() {
			succeeded[name] = err == nil
		}
		done <- json.NewEncoder(os.Stdout).Encode(succeeded)
	}()
	<-started
	if err := confinements[f.Confinement](); err != nil {
		return err
	}
	close(confined)
	return <-done
}

func (f fixture) attempt() map[string]error {
	file := filepath.Join(f.Dir, "file")
	send := func(network, address string) error {
		conn, err := net.Dial(network, address)
		if err != nil {
			return err
		}
		_, err = conn.Write([]byte("hello"))
		return errors.Join(err, conn.Close())
	}
	return map[string]error{
		"read":          errorOf(os.ReadFile(file)),
		"list":          errorOf(os.ReadDir(f.Dir)),
		"create":        os.WriteFile(filepath.Join(f.Dir, "new"), nil, 0o600),
		"read parent":   errorOf(os.ReadFile(fmt.Sprintf("/proc/%d/environ", parent))),
		"run":           errorOf(syscall.ForkExec("/proc/self/exe", []string{"test", "-test.run=^$"}, nil)),
		"inherited":     errorOf(syscall.Read(3, make([]byte, 1))),
		"chmod":         os.Chmod(file, 0o644),
		"signal parent": syscall.Kill(parent, 0),
		"signal thread": syscall.Tgkill(parent, parent, 0),
		"TCP":           send("tcp", f.TCP),
		"UDP":           send("udp", f.UDP),
		"Unix":          send("unix", f.Unix),
	}
}

// parent is the test's process. A confined child could no longer ask.
var parent = os.Getppid()

func errorOf[T any](_ T, err error) error { return err }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// attempts runs a child, and returns which of its attempts succeeded.
func attempts(t *testing.T, confinement string) (succeeded map[string]bool) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "file"), []byte("secret"), 0o600); err != nil {
		t.Fatal(err)
	}
	file := must(os.Open(filepath.Join(dir, "file")))
	defer file.Close()
	tcp := must(net.Listen("tcp", "127.0.0.1:0"))
	defer tcp.Close()
	udp := must(net.ListenPacket("udp", "127.0.0.1:0"))
	defer udp.Close()
	local := must(net.Listen("unix", filepath.Join(dir, "s")))
	defer local.Close()

	f := fixture{confinement, dir, tcp.Addr().String(), udp.LocalAddr().String(), local.Addr().String()}
	child := exec.CommandContext(t.Context(), os.Args[0])
	child.Env = []string{fixtureVariable + "=" + string(must(json.Marshal(f)))}
	child.ExtraFiles = []*os.File{file}
	child.Stderr = os.Stderr
	if err := json.Unmarshal(must(child.Output()), &succeeded); err != nil {
		t.Fatal(err)
	}
	return succeeded
}

func TestEveryAttemptSucceedsWithoutConfinement(t *testing.T) {
	for name, succeeded := range attempts(t, "none") {
		if !succeeded {
			t.Errorf("%s failed", name)
		}
	}
}

func TestAConfinedProcessReachesNothing(t *testing.T) {
	if _, err := arch.GetInfo(""); err != nil || !seccomp.Supported() {
		t.Skip("this system has no seccomp")
	}
	for name, succeeded := range attempts(t, "all") {
		if succeeded {
			t.Errorf("%s succeeded", name)
		}
	}
}

func TestLandlockAloneDeniesWhatItsVersionCovers(t *testing.T) {
	version, err := landlock.LandlockGetABIVersion()
	if err != nil {
		t.Skip("this kernel has no Landlock")
	}
	succeeded := attempts(t, "Landlock")
	for name, since := range map[string]int{
		"read": 1, "list": 1, "create": 1, "read parent": 1, "run": 1, "TCP": 4, "Unix": 9, "UDP": 10,
	} {
		if _, attempted := succeeded[name]; !attempted {
			t.Errorf("%s was not attempted", name)
		}
		if succeeded[name] && version >= since {
			t.Errorf("%s succeeded under version %d", name, version)
		}
	}
}
