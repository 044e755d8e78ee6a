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

// recorder appends the records of one run to a file. Each is one write, which a kill does not undo.
type recorder struct {
	file *os.File
	run  string
	// onWrite is called with each record once that is in the file.
	onWrite func(record)
}

func openRecorder(path, run string, onWrite func(record)) (*recorder, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return &recorder{file: file, run: run, onWrite: onWrite}, nil
}

func (rec *recorder) write(r record) error {
	r.Run = rec.run
	r.Time = time.Now()
	r.PID = os.Getpid()
	if _, err := rec.file.Write(append(text.Marshal(r), '\n')); err != nil {
		return err
	}
	rec.onWrite(r)
	return nil
}

func (rec *recorder) close() { _ = rec.file.Close() }

// records are those of one run, in the order that they were written.
type records []record

func readRecords(path, run string) (records, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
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
	return all, nil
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
func resumedAfter(all records, startedAt map[int]time.Time) (after []int64) {
	begunBy := map[string]int{} // the process that last began the call with each key
	counted := map[int]bool{}
	for _, r := range all.where(func(r record) bool { return r.Name != modelCall && !r.Finished }) {
		earlier, begunBefore := begunBy[r.Key]
		resumed := begunBefore && earlier != r.PID
		if resumed && !counted[r.PID] {
			counted[r.PID] = true
			after = append(after, r.Time.Sub(startedAt[r.PID]).Milliseconds())
		}
		begunBy[r.Key] = r.PID
	}
	return after
}
