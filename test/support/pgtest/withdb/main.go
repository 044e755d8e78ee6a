// Command withdb runs a command with LEGION_TEST_DATABASE_URL set to a
// throwaway PostgreSQL server, unless the variable is set already.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/legion-go/legion/test/support/pgtest"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "withdb:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return errors.New("name a command to run")
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if os.Getenv(pgtest.Variable) != "" {
		return cmd.Run()
	}
	cluster, err := pgtest.Launch()
	if err != nil {
		return err
	}
	cmd.Env = append(os.Environ(), pgtest.Variable+"="+cluster.URL())
	return errors.Join(cmd.Run(), cluster.Close())
}
