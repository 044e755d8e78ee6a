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

// Bucket is what was committed in the five seconds from At.
type Bucket struct {
	At           time.Time
	Steps, Turns int
	Tokens       int64
}

// activity is a ring of the latest buckets.
type activity struct {
	mu      sync.Mutex
	buckets [bucketCount]Bucket
}

// at returns the bucket that holds a time, emptied if it was last used a lap ago. It needs the lock.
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

// Activity returns the last quarter of an hour, oldest first.
func (t *Telemetry) Activity() []Bucket {
	t.recent.mu.Lock()
	defer t.recent.mu.Unlock()
	now, list := time.Now(), make([]Bucket, bucketCount)
	for i := range list {
		list[i] = *t.recent.at(now.Add(time.Duration(i+1-bucketCount) * bucketWidth))
	}
	return list
}
