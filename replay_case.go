package legion

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/replay"
	"github.com/legion-go/legion/store"
)

// Case is a recorded run: the whole journals of a root and of all its sub-agents. It holds everything that was said
// and done, and so whatever that reveals of the people concerned.
type Case struct {
	// agents has the root first. Of each head, only what names the agent is used.
	agents []store.Agent
	// file is where the case was read from, if it was.
	file string
}

// mostCaseBytes bounds the file of a case.
const mostCaseBytes = 256 << 20

func (c *Case) root() store.Head { return c.agents[0].Head }

// AgentID returns the id of the root.
func (c *Case) AgentID() string { return c.root().ID }

// Agent returns the name of the root's agent or workflow.
func (c *Case) Agent() string {
	name, _ := journal.SplitName(c.root().Name)
	return name
}

// HasWorkflow reports that the root or one of its descendants is a workflow.
func (c *Case) HasWorkflow() bool {
	return slices.ContainsFunc(c.agents, func(a store.Agent) bool { return journal.IsWorkflow(a.Head.Name) })
}

// Save writes the case as JSON, to a file that only its owner can read. It makes the folder if need be. It replaces
// an earlier case of the same run, and refuses to replace any other file.
func (c *Case) Save(file string) error {
	data, err := replay.EncodeCase(c.agents)
	if err != nil {
		return err
	}
	if len(data) > mostCaseBytes {
		return refuse(ErrTooLarge, "the case of %s is over the limit of %d bytes", c.AgentID(), mostCaseBytes)
	}
	earlier, err := ReadCase(file)
	isSameRun := err == nil && earlier.root().UID == c.root().UID
	if !isSameRun && !errors.Is(err, fs.ErrNotExist) {
		const format = "%s exists and is not a case of this run of %s, so it is left as it is: name another file"
		return refuse(ErrInvalid, format, file, c.AgentID())
	}
	return replaceFile(file, data)
}

// replaceFile leaves a file either as it was or with all of data.
func replaceFile(file string, data []byte) error {
	folder := filepath.Dir(file)
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	draft, err := os.CreateTemp(folder, ".case-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name()) // After the rename there is nothing to remove.
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), file)
}

// ReadCase reads a file that [Case.Save] wrote.
func ReadCase(file string) (*Case, error) {
	opened, err := os.Open(file)
	if err != nil {
		return nil, refusal{error: err, kind: ErrInvalid}
	}
	defer opened.Close()
	tooLarge := refuse(ErrTooLarge, "%s is over the limit of %d bytes for a case", file, mostCaseBytes)
	if info, err := opened.Stat(); err == nil && info.Size() > mostCaseBytes {
		return nil, tooLarge
	}
	asUTF8 := transform.NewReader(opened, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(asUTF8, mostCaseBytes+1))
	if err != nil {
		return nil, refusal{error: err, kind: ErrInvalid}
	}
	if len(data) > mostCaseBytes {
		return nil, tooLarge
	}
	agents, err := replay.DecodeCase(data)
	if err != nil {
		return nil, refuse(ErrInvalid, "%s cannot be read as a case: %w", file, err)
	}
	return &Case{agents: agents, file: file}, nil
}

// CaseFiles reads cases, one at a time. Each path is a file, or a folder that stands for the .json files in it and
// below it. A folder that has none is an error, so that a test cannot pass by replaying nothing.
func CaseFiles(paths ...string) iter.Seq2[*Case, error] {
	return func(yield func(*Case, error) bool) {
		for _, path := range paths {
			files, err := caseFilesAt(path)
			if err != nil {
				yield(nil, refusal{error: err, kind: ErrInvalid})
				return
			}
			for _, file := range files {
				recorded, err := ReadCase(file)
				if !yield(recorded, err) || err != nil {
					return
				}
			}
		}
	}
}

func caseFilesAt(path string) (files []string, err error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		// Editors and macOS leave hidden files beside the real ones.
		isCase := strings.EqualFold(filepath.Ext(name), ".json") && !strings.HasPrefix(filepath.Base(name), ".")
		if err == nil && isCase && !entry.IsDir() {
			files = append(files, filepath.Join(path, name))
		}
		return err
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("the folder %s has no .json file", path)
	}
	return files, err
}
