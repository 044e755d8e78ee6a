// Package npmtest installs the npm packages that a package's tests run.
package npmtest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"
)

// Install installs what testdata/package-lock.json names. Outside CI it skips the test if npm is missing.
func Install(t testing.TB) {
	t.Helper()
	if _, err := exec.LookPath("npm"); err != nil && os.Getenv("CI") == "" {
		t.Skip("this test needs Node 20 and npm")
	}
	if err := install(); err != nil {
		t.Fatal(err)
	}
}

// install runs npm unless it has already installed this lock file.
var install = sync.OnceValue(func() error {
	const stamp = "testdata/node_modules/.installed"
	lock, err := os.ReadFile("testdata/package-lock.json")
	if installed, _ := os.ReadFile(stamp); err != nil || bytes.Equal(installed, lock) {
		return err
	}
	npm := exec.Command("npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund")
	npm.Dir = "testdata"
	if output, err := npm.CombinedOutput(); err != nil {
		return fmt.Errorf("npm ci: %w\n%s", err, output)
	}
	return os.WriteFile(stamp, lock, 0o600)
})
