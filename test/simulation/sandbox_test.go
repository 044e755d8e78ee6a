package simulation

import (
	"context"
	"sync"

	"github.com/legion-go/legion/agent"
)

// outside is the real sandbox, called from beyond the fake clock's bubble.
// Time stands still while it works.
var outside = &beyondBubble{work: make(chan func())}

type beyondBubble struct {
	agent.Sandbox
	work chan func()
}

func (b *beyondBubble) serve() {
	for work := range b.work {
		go work()
	}
}

// do waits on a mutex: a channel made in the bubble cannot be used outside it.
func (b *beyondBubble) do(work func()) {
	var done sync.Mutex
	done.Lock()
	b.work <- func() {
		defer done.Unlock()
		work()
	}
	done.Lock()
	defer done.Unlock()
}

func (b *beyondBubble) Open(s agent.Snippet) agent.Script {
	var script scriptBeyond
	b.do(func() { script.Script = b.Sandbox.Open(s) })
	return script
}

type scriptBeyond struct{ agent.Script }

func (s scriptBeyond) Advance(_ context.Context, settled []agent.Settlement) (p agent.Progress, err error) {
	outside.do(func() { p, err = s.Script.Advance(context.Background(), settled) })
	return p, err
}

func (s scriptBeyond) Close() { outside.do(s.Script.Close) }
