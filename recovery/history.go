package recovery

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// mostRemembered bounds the sweeps in the history.
const mostRemembered = 20

// Record is one look at one store. Its fields are those of legion.Sweep.
type Record struct {
	At       time.Time
	Store    string
	Found    int
	Underway int
	Left     int
	Outcomes map[string]int
	Error    string
}

// history holds, newest first, the last sweeps that found a run or failed, and the very last of each store.
type history struct {
	mu      sync.Mutex
	records []*Record
}

func (h *history) add(r *Record) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.records = slices.DeleteFunc(h.records, r.supersedes)
	kept := min(len(h.records), mostRemembered-1)
	h.records = slices.Insert(h.records[:kept], 0, r)
}

// supersedes reports that an older record says nothing that r does not.
func (r *Record) supersedes(old *Record) bool {
	foundNothing := old.Found == 0 && len(old.Outcomes) == 0
	noOtherError := old.Error == "" || old.Error == r.Error
	return old.Store == r.Store && foundNothing && noOtherError
}

func (h *history) count(r *Record, outcome string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	r.Outcomes[outcome]++
}

// end notes that one of the runs which a sweep took up is no longer being carried on.
func (h *history) end(r *Record) {
	h.mu.Lock()
	defer h.mu.Unlock()
	r.Underway--
}

// History returns the sweeps that are remembered, newest first.
func (s *Sweeper) History() []Record {
	s.history.mu.Lock()
	defer s.history.mu.Unlock()
	list := make([]Record, len(s.history.records))
	for i, r := range s.history.records {
		list[i] = *r
		list[i].Outcomes = maps.Clone(r.Outcomes)
	}
	return list
}
