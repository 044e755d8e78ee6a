package pgtest

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// dirVariable names the environment variable that holds a folder for the servers' files, in place of the one for
// temporary files. Every account must be able to write to it.
const dirVariable = "LEGION_TEST_SERVER_DIR"

// workspace is a server's temporary directory, and the account that runs it.
type workspace struct {
	dir     string
	account account
	// watcher is the shell that guard starts.
	watcher *exec.Cmd
	// watcherInput is its standard input. Closing that makes it clean up.
	watcherInput io.Closer
}

func newWorkspace() (*workspace, error) {
	account, err := serverAccount()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(os.Getenv(dirVariable), "legion-pgtest-")
	if err != nil {
		return nil, err
	}
	return &workspace{dir: dir, account: account}, account.own(dir)
}

// guard starts a shell that runs script and then removes the directory. The
// script's `read` returns on Close or when this process dies, however it dies:
// the shell is in a process group of its own, and reads a pipe that only we hold.
func (w *workspace) guard(script string, args ...string) error {
	cmd := w.command("sh", append([]string{"-c", script + `; cd /; rm -rf "$0"`, w.dir}, args...)...)
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	w.watcher = cmd
	w.watcherInput = input
	return nil
}

// Close stops the server and removes its files.
func (w *workspace) Close() error {
	if w.watcher == nil {
		return os.RemoveAll(w.dir)
	}
	w.watcherInput.Close()
	return w.watcher.Wait()
}

func (w *workspace) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = w.dir
	// PGDATA, PGPORT and the like must not point a command at another cluster.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
	cmd.SysProcAttr = w.account.attributes()
	return cmd
}

func (w *workspace) run(program string, args ...string) error {
	if out, err := w.command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

func (w *workspace) write(name, content string) error {
	path := filepath.Join(w.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		return err
	}
	return w.account.own(path)
}

// find looks for a program on PATH, and then in the directories that match the patterns.
func find(product, program string, patterns ...string) (string, error) {
	if path, err := exec.LookPath(program); err == nil {
		return filepath.EvalSymlinks(path)
	}
	for _, pattern := range patterns {
		if paths, _ := filepath.Glob(filepath.Join(pattern, program)); len(paths) > 0 {
			return paths[len(paths)-1], nil
		}
	}
	return "", fmt.Errorf("%s %w", product, errNotInstalled)
}

// onFreePort calls start with a free port, and again if another process took it
// first. The ports lie below the ephemeral range, so that no outgoing
// connection takes one while its server is stopped.
func onFreePort(start func(port int) error) (err error) {
	for range 5 {
		port := 20000 + rand.IntN(12000)
		var listener net.Listener
		if listener, err = net.Listen("tcp", loopback(port)); err != nil {
			continue
		}
		listener.Close()
		err = start(port)
		if err == nil {
			return nil
		}
	}
	return err
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }
