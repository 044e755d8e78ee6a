package interp

import (
	"strings"
	"sync"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/sandbox/internal/wire"
)

// output is what a script has called and printed. It has a lock so that it can
// be read while the script is stuck.
type output struct {
	mu    sync.Mutex
	calls []agent.ScriptCall
	log   strings.Builder
	full  bool
}

func (o *output) addCall(call agent.ScriptCall) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.calls = append(o.calls, call)
}

func (o *output) takeCalls() []agent.ScriptCall {
	o.mu.Lock()
	defer o.mu.Unlock()
	calls := o.calls
	o.calls = nil
	return calls
}

// print adds a line if there is room, and reports whether the log is now full.
func (o *output) print(line string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.full {
		return true
	}
	room := wire.MaxLog - o.log.Len()
	o.log.WriteString(clip(line, max(room, 0)) + "\n")
	o.full = len(line) > room
	if o.full {
		o.log.WriteString("[The log was cut at its limit of " + wire.Size(wire.MaxLog) + ".]\n")
	}
	return o.full
}

// note adds a line from the sandbox, even to a full log.
func (o *output) note(line string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	const longest = 2 << 10
	o.log.WriteString("[" + clip(line, longest) + "]\n")
}

func (o *output) text() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.TrimSuffix(o.log.String(), "\n")
}

// clip cuts text to limit bytes, between characters, and marks the cut.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
