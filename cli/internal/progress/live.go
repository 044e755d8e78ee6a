package progress

import (
	"strings"
	"sync/atomic"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/cli/internal/screen"
	"github.com/legion-go/legion/event"
)

const (
	// backlog is how many events wait for a slow terminal. Later ones are skipped.
	backlog     = 4096
	detailWidth = 60
)

// Live draws the events of one run and its sub-agents as they happen.
type Live struct {
	screen *screen.Screen
	// stream draws the root's text as its model writes it.
	stream bool
	// queue holds the work of the goroutine that draws. A nil ends that.
	queue   chan func()
	skipped atomic.Int64
	done    chan struct{}

	// The rest belongs to the goroutine that draws.
	narrator Narrator
	rootID   string
	// depths says how far below the root each sub-agent is.
	depths map[string]int
	// writing is what has been drawn of the reply that the model is writing.
	writing strings.Builder
	// written is the last reply that was drawn whole.
	written string
	// replies are the replies that were drawn whole and ended a turn, by its number.
	replies map[int64]string
}

// Start begins to draw on s. The root is the agent of the first event, unless [Live.Recall] names it.
func Start(s *screen.Screen, stream bool) *Live {
	l := &Live{
		screen:  s,
		stream:  stream,
		queue:   make(chan func(), backlog),
		done:    make(chan struct{}),
		depths:  map[string]int{},
		replies: map[int64]string{},
	}
	go func() {
		defer close(l.done)
		for draw := <-l.queue; draw != nil; draw = <-l.queue {
			draw()
		}
	}()
	return l
}

// Recall reads earlier entries of a root or its descendants without drawing them, to know the open calls by name.
func (l *Live) Recall(rootID string, events []legion.Event) {
	l.queue <- func() {
		l.rootID = rootID
		for _, e := range events {
			l.narrator.Steps(e.AgentID, Decode(e))
		}
	}
}

// Add queues an event to be drawn. It never blocks: if the queue is full, the event is skipped.
func (l *Live) Add(e legion.Event) {
	select {
	case l.queue <- func() { l.draw(e) }:
	default:
		l.skipped.Add(1)
	}
}

// Flush waits until what was added is drawn, and returns the reply of a turn if that was drawn whole.
func (l *Live) Flush(turn int64) string {
	reply := make(chan string)
	l.queue <- func() {
		if n := l.skipped.Swap(0); n > 0 {
			l.screen.Line("%s", l.screen.Paint(screen.Dim, "  ("+screen.Count(int(n), "event")+" not shown)"))
		}
		l.screen.EndLine()
		reply <- l.replies[turn]
	}
	return <-reply
}

// Close draws what is left. Only Add may be called afterwards.
func (l *Live) Close() {
	l.Flush(0)
	l.queue <- nil
	<-l.done
}

func (l *Live) draw(e legion.Event) {
	if l.rootID == "" {
		l.rootID = e.AgentID
	}
	entry := Decode(e)
	depth := 0
	if e.AgentID != l.rootID {
		depth = max(l.depths[e.AgentID], 1)
	} else if l.stream {
		l.drawText(entry)
	}
	if child, ok := entry.(*event.ChildStarted); ok {
		l.depths[child.AgentID] = depth + 1
	}
	indent := l.screen.Paint(screen.Dim, strings.Repeat("│ ", depth))
	for _, note := range l.narrator.Steps(e.AgentID, entry) {
		l.screen.Line("  %s%s", indent, note.Format(l.screen, detailWidth))
	}
}

func (l *Live) drawText(entry event.Data) {
	switch e := entry.(type) {
	case *event.TextDelta:
		l.writing.WriteString(e.Text)
		l.screen.Stream(e.Text)
	case *event.ModelReplied:
		// A model need not stream, and pieces may have been skipped.
		if rest, ok := strings.CutPrefix(e.Text, l.writing.String()); ok {
			l.screen.Stream(rest)
			l.written = e.Text
		}
		l.writing.Reset()
		l.screen.EndLine()
	case *event.ModelFailed:
		l.writing.Reset()
	case *event.TurnEnded:
		l.replies[e.Turn] = l.written
		l.written = ""
	}
}
