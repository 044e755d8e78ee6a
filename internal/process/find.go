package process

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// Two of the errors of [Spec.Find], for a caller that knows where relative paths start.
var (
	ErrNoDir     = errors.New("there is no such folder")
	ErrNoProgram = errors.New("the program does not exist")
)

// Find reports why the program could not be started, as far as that shows without
// starting it. The system would blame the program for a missing folder or interpreter.
// The error quotes no part of s, which may hold a variable's value.
func (s Spec) Find() error {
	if s.Dir != "" {
		if info, err := os.Stat(s.Dir); err != nil || !info.IsDir() {
			return ErrNoDir
		}
	}
	program := s.Args[0]
	onPath := filepath.Base(program) == program
	if !onPath {
		program = s.fromDir(program)
	}
	path, err := exec.LookPath(program)
	switch {
	case err == nil:
		return s.findInterpreter(path)
	case !onPath && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, exec.ErrNotFound):
		return errors.New("the program is not an executable file: check its path, or allow it with chmod +x")
	case strings.Contains(s.Args[0], " "):
		return errors.New("there is no such program, and no shell splits it at its spaces: " +
			"give each argument by itself, as in [npx, -y, some-server]")
	case onPath:
		return errors.New("the program is not on PATH: install it, or give its path, as in ./report.sh")
	}
	return ErrNoProgram
}

// fromDir does not clean the path, which would change the meaning of .. after a symbolic link.
func (s Spec) fromDir(path string) string {
	if s.Dir == "" || filepath.IsAbs(path) {
		return path
	}
	return s.Dir + string(filepath.Separator) + path
}

// findInterpreter checks the #! line of a script.
func (s Spec) findInterpreter(script string) error {
	line, isScript := strings.CutPrefix(firstLine(script), "#!")
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	if !isScript || len(words) == 0 || runtime.GOOS == "windows" {
		return nil
	}
	// Some interpreters forgive a carriage return after an option, but none is found with one in its name.
	name := words[0]
	if filepath.Base(name) == "env" && len(words) > 1 {
		name = words[1]
	}
	if strings.HasSuffix(name, "\r") {
		return errors.New("the script has Windows line endings (CRLF), which break its #! line: " +
			"save it with LF, or run dos2unix on it")
	}
	if _, err := exec.LookPath(s.fromDir(words[0])); err != nil {
		return fmt.Errorf("the script's interpreter %q is missing or not executable: "+
			"install it, or change the #! line", words[0])
	}
	return nil
}

// firstLine returns as much of it as a kernel reads, or "" for a file that may be run but not read.
func firstLine(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	const longest = 512
	start, _ := io.ReadAll(io.LimitReader(file, longest))
	line, _, _ := strings.Cut(string(start), "\n")
	return line
}

// explain words the error of a start that failed, and names what it is about.
func (s Spec) explain(err error) error {
	subject := s.Args[0]
	refusal, _ := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, ErrNoDir):
		subject = "working directory " + s.Dir
	case refusal == nil, refusal.Path == "/bin/sh": // The errors of Find and of the watchdog explain themselves.
	case errors.Is(err, syscall.ENOEXEC):
		err = errors.New("the file is not a program for this system: a script must begin with " +
			"a line such as #!/bin/sh, with nothing before it, not even a byte-order mark")
	case errors.Is(err, fs.ErrNotExist):
		err = errors.New("the program exists, but its loader does not: it was built for another system")
	default:
		err = refusal.Err
	}
	return s.Secrets().RedactError(fmt.Errorf("%s: %w", subject, err))
}
