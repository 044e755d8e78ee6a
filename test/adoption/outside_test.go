//go:build unix

package adoption

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	module = "github.com/legion-go/legion"
	// release is the tag that HEAD gets in the clone.
	release = "v0.1.0"
)

var checkout = must(filepath.Abs("../.."))

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// shell runs commands in a folder.
type shell struct {
	*testing.T
	dir string
	env []string
}

// newShell has an empty folder, no keys, and the build flags of make dist, so that each package is compiled once.
func newShell(t *testing.T) shell {
	// go test reuses a result until something changes that this process itself has looked at.
	must(0, fs.WalkDir(os.DirFS(checkout), ".", func(_ string, d fs.DirEntry, _ error) error {
		if d.Name() == ".git" && d.IsDir() || d.Name() == "node_modules" {
			return fs.SkipDir
		}
		return nil
	}))
	os.Unsetenv("LEGION_STORE") // The developer's own store is not for tests.
	s := shell{T: t, dir: t.TempDir(), env: os.Environ()}
	return s.with("CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false -ldflags=-s", "GOWORK=off",
		"OPENAI_API_KEY=", "ANTHROPIC_API_KEY=", "GEMINI_API_KEY=")
}

func (s shell) with(variables ...string) shell {
	s.env = slices.Concat(s.env, variables)
	return s
}

// run returns a command's stdout, and fails the test unless it succeeds.
func (s shell) run(args ...string) string {
	s.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(s.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, s.env, &stderr
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%q: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

// published returns a shell in which Go fetches the module from a clone of the checkout's HEAD.
func (s shell) published() shell {
	clone := s.TempDir()
	s.run("git", "clone", "--quiet", "--bare", "--no-tags", checkout, clone)
	s.run("git", "--git-dir", clone, "update-ref", "refs/tags/"+release, "HEAD")
	return s.with("GOPRIVATE="+module, "GOMODCACHE="+s.moduleCache(), "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+clone+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
}

// moduleCache returns a cache that links to the user's for every module but
// Legion, so that the made-up release never reaches theirs.
func (s shell) moduleCache() string {
	shared, own := strings.TrimSpace(s.run("go", "env", "GOMODCACHE")), s.TempDir()
	ownOnly := []string{"github.com/legion-go", "cache/download/github.com/legion-go", "cache/vcs"}
	must(0, fs.WalkDir(os.DirFS(shared), ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || path == "." || !d.IsDir():
			return err
		case slices.ContainsFunc(ownOnly, func(p string) bool { return strings.HasPrefix(p, path+"/") }):
			return os.Mkdir(filepath.Join(own, path), 0o700)
		case !slices.Contains(ownOnly, path):
			must(0, os.Symlink(filepath.Join(shared, path), filepath.Join(own, path)))
		}
		return fs.SkipDir
	}))
	// Go makes modules read-only. The walk follows no link.
	s.Cleanup(func() {
		must(0, filepath.WalkDir(own, func(path string, d fs.DirEntry, err error) error {
			if err == nil && d.IsDir() {
				err = os.Chmod(path, 0o700)
			}
			return err
		}))
	})
	return own
}
