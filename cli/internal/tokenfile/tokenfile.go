// Package tokenfile keeps the token of a user's servers from one start to the next.
// It is kept away from the project's folder, which agents' tools and version control read.
package tokenfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/legion-go/legion/internal/redact"
)

// Load returns the token and the path of its file, which it makes on first use.
// Processes that call it at once all get the same token.
func Load() (token, path string, err error) {
	dir, err := folder()
	if err != nil {
		return "", "", err
	}
	path = filepath.Join(dir, "token")
	if _, err := os.Stat(path); err != nil {
		if err := create(path); err != nil {
			return "", "", fmt.Errorf("the server's token cannot be kept in %s: %w", path, err)
		}
	}
	token, err = read(path)
	return token, path, err
}

// folder returns where the token is kept. It ignores a relative path, which would lead into the project's folder.
func folder() (string, error) {
	// systemd sets this for a service that has StateDirectory=, and such a service may have no home.
	if dirs := filepath.SplitList(os.Getenv("STATE_DIRECTORY")); len(dirs) > 0 && filepath.IsAbs(dirs[0]) {
		return dirs[0], nil
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "legion"), nil
	}
	if home, err := os.UserHomeDir(); err == nil && filepath.IsAbs(home) {
		return filepath.Join(home, ".local", "state", "legion"), nil
	}
	return "", errors.New("there is no home folder to keep the server's token in")
}

// create writes a new token to path, unless another process is first.
func create(path string) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, "token-*") // Only its owner can read it.
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(redact.NewToken() + "\n")
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	// A link makes the file appear whole and, unlike a rename, never replaces another.
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

var wholeToken = regexp.MustCompile(`^[!-~]{16,}$`)

func read(path string) (string, error) {
	const remedy = "delete it, and a new token is made"
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	const groupAndOthers = 0o077
	// Windows has no such bits, and guards a user's folder as a whole.
	if info.Mode().Perm()&groupAndOthers != 0 && runtime.GOOS != "windows" {
		return "", fmt.Errorf("other users have access to the server's token in %s: %s", path, remedy)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(string(content))
	if !wholeToken.MatchString(token) {
		return "", fmt.Errorf("%s does not hold a token of 16 characters or more: %s", path, remedy)
	}
	return token, nil
}
