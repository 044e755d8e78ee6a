package workflow

import (
	"fmt"
	"slices"
	"sync"

	"github.com/legion-go/legion/internal/program"
)

// mostOverruns is how many of a workflow's goroutines may be stuck before this process starts no more of them.
const mostOverruns = 16

// overruns holds the scripts of one workflow whose code is stuck. Go cannot stop a goroutine, and a held run is tried
// again and again, so without this list one endless loop would come to use all of the process's CPU and memory.
type overruns struct {
	mu    sync.Mutex
	stuck []overrun
}

type overrun struct {
	script *script
	hold   *program.Hold
}

func (o *overruns) add(s *script, hold *program.Hold) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stuck = append(o.stuck, overrun{script: s, hold: hold})
}

// holdFor returns why the code must not be started for the run of an id, or nil if it may.
func (o *overruns) holdFor(agentID string) *program.Hold {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stuck = slices.DeleteFunc(o.stuck, func(each overrun) bool { return isClosed(each.script.ended) })
	for _, each := range o.stuck {
		if each.script.start.AgentID == agentID {
			return each.hold
		}
	}
	if len(o.stuck) >= mostOverruns {
		const format = "the code is stuck in %d other runs of this workflow, such as %s, so this process starts no more"
		return &program.Hold{Reason: fmt.Sprintf(format, mostOverruns, o.stuck[0].script.start.AgentID)}
	}
	return nil
}
