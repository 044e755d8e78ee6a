package telemetry

import (
	"sync"
	"time"

	"github.com/legion-go/legion/internal/step"
)

const (
	bucketWidth = 5 * time.Second
	bucketCount = 180
)

// Bucket counts what was committed in the five seconds from At.
type Bucket struct {
	At     time.Time
	Steps  int
	Turns  int
	Tokens int64
}

// activity is a ring of the latest buckets.
type activity struct {
	// since is when counting began.
	since time.Time

	mu      sync.Mutex
	buckets [bucketCount]Bucket
}

// at returns the bucket for a time. If that still holds the counts of an earlier time, it is emptied first.
// The caller holds the lock.
func (a *activity) at(t time.Time) *Bucket {
	start := t.Truncate(bucketWidth).UTC()
	b := &a.buckets[start.UnixNano()/int64(bucketWidth)%bucketCount]
	if !b.At.Equal(start) {
		*b = Bucket{At: start}
	}
	return b
}

func (a *activity) add(now time.Time, tally step.Tally) {
	a.mu.Lock()
	defer a.mu.Unlock()
	b := a.at(now)
	b.Steps += int(tally.Models + tally.Calls)
	b.Turns += int(tally.Turns)
	b.Tokens += tally.Usage.Total()
}

// Activity returns the last quarter of an hour, oldest first. It leaves out the
// time before this process began, since zeros would say that nothing ran then.
func (t *Telemetry) Activity() (list []Bucket) {
	t.recent.mu.Lock()
	defer t.recent.mu.Unlock()
	oldest := time.Now().Add(-(bucketCount - 1) * bucketWidth)
	for i := range bucketCount {
		bucket := *t.recent.at(oldest.Add(time.Duration(i) * bucketWidth))
		if bucket.At.Add(bucketWidth).After(t.recent.since) {
			list = append(list, bucket)
		}
	}
	return list
}
