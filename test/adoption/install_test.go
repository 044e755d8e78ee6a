//go:build unix

package adoption

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// runsDemo relies on the demo's exit code, which is 0 only if all of its checks hold.
func (s shell) runsDemo(program, version string) {
	s.Helper()
	if out := s.run(program, "--version"); !strings.HasPrefix(out, "legion "+version+" ") {
		s.Errorf("--version prints %q, want %s", out, version)
	}
	if out := s.run(program, "demo"); !strings.Contains(out, "each refund was made once") {
		s.Errorf("the demo printed:\n%s", out)
	}
}

func TestTheArchiveRunsTheDemo(t *testing.T) {
	s := newShell(t)
	dist := t.TempDir()
	// Go notes the version that it stamps in the module cache.
	s.with("DIST="+dist, "GOMODCACHE="+s.moduleCache()).
		run("make", "-C", checkout, "dist", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	sums := string(must(os.ReadFile(filepath.Join(dist, "checksums.txt"))))
	platform := runtime.GOOS + "_" + runtime.GOARCH
	listed := regexp.MustCompile(`^(\w+)  (legion_(v.+)_` + platform + `)\.tar\.gz\n$`).FindStringSubmatch(sums)
	if listed == nil {
		t.Fatalf("checksums.txt is %q, want one archive with a version", sums)
	}
	sum, name, version := listed[1], listed[2], listed[3]
	archive := filepath.Join(dist, name+".tar.gz")
	if got := fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile(archive)))); got != sum {
		t.Errorf("the checksum is %s, but %s is listed", got, sum)
	}
	s.run("tar", "-xzf", archive)
	for _, file := range []string{"LICENSE", "README.md", "legion.schema.json",
		"completions/legion.bash", "completions/legion.zsh", "completions/legion.fish", "completions/legion.ps1"} {
		if info, err := os.Stat(filepath.Join(s.dir, name, file)); err != nil || info.Size() == 0 {
			t.Errorf("%s is missing or empty: %v", file, err)
		}
	}
	program := filepath.Join(s.dir, name, "legion")
	build := must(buildinfo.ReadFile(program)).String()
	if !strings.Contains(build, "CGO_ENABLED=0") || !strings.Contains(build, "-trimpath=true") {
		t.Errorf("want a static build with no paths, got:\n%s", build)
	}
	s.runsDemo(program, version)
}

func TestGoInstallRunsTheDemo(t *testing.T) {
	s := newShell(t).published()
	s.with("GOBIN="+s.dir).run("go", "install", module+"/cmd/legion@latest")
	s.runsDemo(filepath.Join(s.dir, "legion"), release)
}

func TestTheReadmesFirstCommandRunsTheTour(t *testing.T) {
	readme := string(must(os.ReadFile(filepath.Join(checkout, "README.md"))))
	first := regexp.MustCompile("```sh\n([^#\n]+)").FindStringSubmatch(readme)
	if first == nil || strings.TrimSpace(first[1]) != "go run ./cli/tour" {
		t.Fatalf("the README's first command is %q", first)
	}
	s := newShell(t)
	s.dir = checkout
	if out := s.run(strings.Fields(first[1])...); !strings.Contains(out, "each refund was made once") {
		t.Errorf("the tour printed:\n%s", out)
	}
}

func TestTheReadmesProgramRunsInANewModule(t *testing.T) {
	s := newShell(t).published()
	readme := string(must(os.ReadFile(filepath.Join(checkout, "README.md"))))
	program := regexp.MustCompile("(?s)```go\n(.*?)```").FindStringSubmatch(readme)
	setup := regexp.MustCompile("go (mod|get) [^&#`\n]+").FindAllString(strings.SplitN(readme, "```go", 2)[0], -1)
	if program == nil || setup == nil {
		t.Fatal("the README needs a Go block, after the go mod and go get commands that set it up")
	}
	must(0, os.WriteFile(filepath.Join(s.dir, "main.go"), []byte(program[1]), 0o600))
	for _, command := range setup {
		args := strings.Fields(command)
		for i := range args {
			args[i] = strings.Replace(args[i], "/path/to/legion", checkout, 1)
		}
		s.run(args...)
	}
	for range 2 {
		if out := s.run("go", "run", "."); !strings.Contains(out, "Refunded order") {
			t.Errorf("the program printed %q, want its reply", out)
		}
	}
}
