package process

import (
	"os"
	"time"
)

// output reads a program's pipe.
type output struct{ pipe *os.File }

// stopWaitingAt has nothing to do: no process can leave a job, so the pipe ends with it.
func (o *output) stopWaitingAt(time.Time) {}

func (o *output) Read(p []byte) (int, error) { return o.pipe.Read(p) }
