package demo

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/legion-go/legion/internal/text"
)

// The names of the records that are not a tool's.
const (
	modelCall = "model"
	approval  = "approval"
	denial    = "denial"
)

// record says that a call began or finished.
type record struct {
	Run  string    `json:"run"`
	Time time.Time `json:"time"`
	PID  int       `json:"pid"`
	// Name is the tool's, or modelCall, approval or denial.
	Name string `json:"name"`
	// Subject is an order or, for a model call, the agent's name.
	Subject string `json:"subject,omitempty"`
	// Key is a tool call's idempotency key, or a digest of a model's request.
	Key      string `json:"key,omitempty"`
	Finished bool   `json:"finished"`
}

// book is an append-only file of records. Each is one write, which a kill does not undo.
type book struct {
	file    *os.File
	run     string
	written func(record)
}

func openBook(path, run string, written func(record)) (*book, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	return &book{file, run, written}, err
}

func (b *book) write(r record) error {
	r.Run, r.Time, r.PID = b.run, time.Now(), os.Getpid()
	if _, err := b.file.Write(append(text.Marshal(r), '\n')); err != nil {
		return err
	}
	b.written(r)
	return nil
}

func (b *book) close() { _ = b.file.Close() }

// records are those of one run, in the order that they were written.
type records []record

func readRecords(path, run string) (records, error) {
	data, err := os.ReadFile(path)
	var all records
	for line := range bytes.Lines(data) {
		var r record
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if r.Run == run {
			all = append(all, r)
		}
	}
	return all, err
}

func (all records) where(keep func(record) bool) records {
	return slices.DeleteFunc(slices.Clone(all), func(r record) bool { return !keep(r) })
}

func (all records) began(name string) records {
	return all.where(func(r record) bool { return r.Name == name && !r.Finished })
}

func (all records) finished(name string) records {
	return all.where(func(r record) bool { return r.Name == name && r.Finished })
}

func (all records) about(order string) records {
	return all.where(func(r record) bool { return r.Subject == order })
}

// repeats counts the calls that began again after they had finished.
func (all records) repeats() (n int) {
	done := map[string]bool{}
	for _, r := range all {
		if r.Finished {
			done[r.Key] = true
		} else if done[r.Key] {
			n++
		}
	}
	return n
}

// resumedAfter returns, for each process that began a tool call again, how many milliseconds after its start it did.
func resumedAfter(all records, starts map[int]time.Time) (after []int64) {
	begun, moved := map[string]int{}, map[int]bool{}
	for _, r := range all.where(func(r record) bool { return r.Name != modelCall && !r.Finished }) {
		if pid, again := begun[r.Key]; again && pid != r.PID && !moved[r.PID] {
			moved[r.PID] = true
			after = append(after, r.Time.Sub(starts[r.PID]).Milliseconds())
		}
		begun[r.Key] = r.PID
	}
	return after
}
