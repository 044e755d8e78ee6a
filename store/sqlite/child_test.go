package sqlite

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/google/uuid"
	"go.uber.org/goleak"

	"github.com/legion-go/legion/store"
)

const roleVariable = "LEGION_SQLITE_TEST_ROLE"

// roles are what the test binary can do as a child process, once it has joined.
var roles = map[string]func(s *Store, self uuid.UUID) error{
	"boot":  boot,
	"copy":  copyTheFilesThenStep,
	"stall": copyTheFilesInsideAWrite,
	"hold":  holdWithAChild,
	"steps": stepUntilKilled,
	"write": writeWithCancels,
}

func TestMain(m *testing.M) {
	role := os.Getenv(roleVariable)
	if role == "" {
		goleak.VerifyTestMain(m)
	}
	if err := play(role, os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, role, err)
		os.Exit(1)
	}
}

func play(role, path string) error {
	fmt.Println("ready")
	if _, err := fmt.Scanln(); err != nil || role == "linger" {
		_, err = io.Copy(os.Stdout, os.Stdin)
		return err
	}
	ctx, s, self := context.Background(), New(path), newID()
	if err := s.Open(ctx, store.OpenOptions{}); err != nil {
		return err
	}
	session, err := s.Join(ctx, store.Process{ID: self, PID: os.Getpid(), Lease: time.Hour})
	if err != nil {
		return err
	}
	return errors.Join(roles[role](s, self), session.Close(ctx), s.Close())
}

func command(role, path string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], path)
	cmd.Env = append(os.Environ(), roleVariable+"="+role, "GORACE=atexit_sleep_ms=0")
	cmd.Stderr = os.Stderr
	return cmd
}

type child struct {
	*exec.Cmd
	in  *os.File
	out *bufio.Scanner
}

// spawn starts n children, and lets them all go at once when they are ready.
func spawn(t *testing.T, n int, role, path string) (children []child) {
	t.Helper()
	for range n {
		// These pipes are not exec's own, which it would close when the child ends.
		stdin, in, err := os.Pipe()
		ok(t, err)
		out, stdout, err := os.Pipe()
		ok(t, err)
		c := child{command(role, path), in, bufio.NewScanner(out)}
		c.Stdin, c.Stdout = stdin, stdout
		ok(t, errors.Join(c.Start(), stdin.Close(), stdout.Close()))
		t.Cleanup(func() {
			c.kill()
			ok(t, in.Close())
			_, err := io.Copy(io.Discard, out) // Waits for the child's own children.
			ok(t, errors.Join(err, out.Close()))
		})
		children = append(children, c)
	}
	for _, c := range children {
		c.line(t)
	}
	for _, c := range children {
		c.say(t, "")
	}
	return children
}

func (c child) say(t *testing.T, line string) {
	t.Helper()
	_, err := fmt.Fprintln(c.in, line)
	ok(t, err)
}

func (c child) line(t *testing.T) string {
	t.Helper()
	if !c.out.Scan() {
		t.Fatal("the child ended early")
	}
	return c.out.Text()
}

// kill sends SIGKILL, unless the child has ended, and waits for it.
func (c child) kill() {
	_ = c.Process.Kill()
	_ = c.Wait()
}
