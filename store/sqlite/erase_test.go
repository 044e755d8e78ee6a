package sqlite

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/store"
)

// filesWith names the files of the store in which text can be read.
func filesWith(t *testing.T, path, text string) (names []string) {
	t.Helper()
	for name, content := range contents(t, filepath.Dir(path)) {
		if strings.Contains(content, text) {
			names = append(names, name)
		}
	}
	return names
}

// conversation is a root whose id and every byte string hold its secret.
type conversation struct {
	secret string
	owner  uuid.UUID
	uid    uuid.UUID
	steps  int64
}

func (c *conversation) text(random *rand.Rand) []byte {
	// Mostly short, and now and then longer than a page.
	return bytes.Repeat([]byte(c.secret), 1+random.IntN(1<<random.IntN(11)))
}

func (c *conversation) step(random *rand.Rand) store.Write {
	c.steps++
	w := step(c.owner, c.uid, c.steps)
	w.Changes[0].Entries[0], w.Changes[0].Execution = c.text(random), c.text(random)
	w.Changes[0].Short = [][]byte{c.text(random)}
	w.Deliveries = []store.NewDelivery{{ID: newID(), Channel: "c", Body: c.text(random)}}
	return w
}

// converse has n conversations take steps in turn, so that they share pages.
func converse(t *testing.T, s *Store, n, steps int, random *rand.Rand) (all []*conversation) {
	var posts []store.Post
	for i := range n {
		c := &conversation{secret: fmt.Sprintf("<secret %d>", i), owner: newID()}
		p := firstMessage(c.secret, c.owner)
		c.uid, p.Body = p.UID, c.text(random)
		all, posts = append(all, c), append(posts, p)
	}
	_, err := s.Post(t.Context(), posts)
	ok(t, err)
	for range steps {
		var writes []store.Write
		for _, c := range all {
			writes = append(writes, c.step(random))
		}
		answers, err := s.Commit(t.Context(), writes)
		ok(t, err)
		for _, answer := range answers {
			ok(t, answer.Err)
		}
	}
	return all
}

func TestADeletedConversationIsGoneFromTheFiles(t *testing.T) {
	needLinux(t)
	path, random := tempPath(t), rand.New(rand.NewPCG(1, 0))
	// This process keeps SQLite from removing the log whenever a command closes.
	all := converse(t, opened(t, path), 60, 6, random)
	for _, i := range random.Perm(len(all)) {
		c := all[i]
		if filesWith(t, path, c.secret) == nil {
			t.Fatalf("%s cannot be found even before it is deleted", c.secret)
		}
		command := New(path)
		ok(t, command.Open(t.Context(), store.OpenOptions{}))
		ok(t, command.Delete(t.Context(), store.Delete{UID: c.uid}))
		ok(t, command.Close())
		if files := filesWith(t, path, c.secret); files != nil {
			t.Errorf("%s is still in %v", c.secret, files)
		}
	}
	sound(t, path)
}

func TestAPeerErasesWhatAReaderKeptInTheFiles(t *testing.T) {
	needLinux(t)
	path := tempPath(t)
	joined(t, opened(t, path), newID(), time.Hour)
	command := New(path)
	ok(t, command.Open(t.Context(), store.OpenOptions{Logger: slog.New(slog.DiscardHandler)}))
	c := converse(t, command, 1, 1, rand.New(rand.NewPCG(1, 0)))[0]
	reader := outsider(t, path)
	execute(t, reader, `BEGIN; SELECT count(*) FROM legion_journal`)
	ok(t, command.Delete(t.Context(), store.Delete{UID: c.uid}))
	ok(t, command.Close())
	execute(t, reader, `COMMIT`)

	for start := time.Now(); filesWith(t, path, c.secret) != nil; time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			t.Fatal("the text is still in the files")
		}
	}
}

func TestAnUpgradeErasesWhatVersionOneLeftBehind(t *testing.T) {
	needLinux(t)
	path := versionOne(t)
	db := outsider(t, path)
	execute(t, db, `INSERT INTO legion_inbox VALUES (0, 0, 0, CAST(format('%.*c', 50000, '~') AS BLOB));
		DELETE FROM legion_inbox WHERE agent = 0`)
	ok(t, db.Close())
	if data, err := os.ReadFile(path); err != nil || !bytes.Contains(data, []byte("~~~~~~~~")) {
		t.Fatalf("the deleted row left nothing behind: %v", err)
	}
	opened(t, path)
	if files := filesWith(t, path, "~~~~~~~~"); files != nil {
		t.Errorf("the text is still in %v", files)
	}
}

// lines is a log that passes on each line, as long as there is room.
type lines chan string

func (l lines) Write(p []byte) (int, error) {
	select {
	case l <- string(p):
	default:
	}
	return len(p), nil
}

func TestAnErasureThatKeepsFailingIsLogged(t *testing.T) {
	path := tempPath(t)
	log := make(lines, 1)
	s := New(path)
	ok(t, s.Open(t.Context(), store.OpenOptions{Logger: slog.New(slog.NewTextHandler(log, nil))}))
	defer s.Close()
	execute(t, outsider(t, path), `DROP TABLE legion_erasure`)
	select {
	case line := <-log:
		if !strings.Contains(line, "cannot erase") || !strings.Contains(line, "legion_erasure") {
			t.Errorf("the log has %s", line)
		}
	case <-time.After(30 * time.Second):
		t.Fatal("nothing was logged")
	}
}
