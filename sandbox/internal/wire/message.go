package wire

import (
	"math"
	"time"

	"github.com/legion-go/legion/agent"
)

// Request is one Advance. Times cross as whole milliseconds.
type Request struct {
	// Snippet is set in a script's first request only.
	Snippet     *agent.Snippet
	Settlements []agent.Settlement
	// TimeLeft is how long the code may run.
	TimeLeft time.Duration
}

// Usage is what a script cost its worker during one Advance.
type Usage struct {
	// Elapsed is how long the code ran.
	Elapsed time.Duration
	// Memory is roughly how many bytes the script holds now.
	Memory int
}

// Frame encodes the request.
func (r Request) Frame(script uint64) []byte {
	e := newEncoder()
	e.bool(r.Snippet != nil)
	if r.Snippet != nil {
		e.snippet(r.Snippet)
	}
	e.int(len(r.Settlements))
	for _, s := range r.Settlements {
		e.int(s.Index)
		e.bytes(s.Value)
		e.string(s.Error)
		e.int64(s.At.UnixMilli())
	}
	e.int64(int64(r.TimeLeft))
	return e.frame(Advance, script)
}

// DecodeRequest returns a request that refers to payload.
func DecodeRequest(payload []byte) (Request, error) {
	d := &decoder{b: payload}
	var r Request
	if d.bool() {
		r.Snippet = d.snippet()
	}
	for range d.count(math.MaxInt) {
		r.Settlements = append(r.Settlements, agent.Settlement{
			Index: d.int(), Value: d.json(), Error: d.string(), At: time.UnixMilli(d.int64()),
		})
	}
	r.TimeLeft = time.Duration(d.int64())
	return r, d.end()
}

func (e *encoder) snippet(s *agent.Snippet) {
	e.string(s.Code)
	e.bindings(s.Bindings)
	e.bool(s.KeepBindings)
	e.int64(s.Now.UnixMilli())
	e.int64(int64(s.Seed))
	e.int64(int64(s.Timeout))
	e.int(s.Memory)
	e.int(s.MaxCalls)
	e.int(s.MaxBindingBytes)
	e.int(len(s.Tools))
	for _, tool := range s.Tools {
		e.string(tool)
	}
}

func (d *decoder) snippet() *agent.Snippet {
	s := &agent.Snippet{
		Code:            d.string(),
		Bindings:        d.bindings(math.MaxInt),
		KeepBindings:    d.bool(),
		Now:             time.UnixMilli(d.int64()),
		Seed:            uint64(d.int64()),
		Timeout:         time.Duration(d.int64()),
		Memory:          d.int(),
		MaxCalls:        d.int(),
		MaxBindingBytes: d.int(),
	}
	for range d.count(math.MaxInt) {
		s.Tools = append(s.Tools, d.string())
	}
	return s
}

// ProgressFrame encodes a Reply or Stuck frame. Between the two sides Bindings
// holds only the variables that changed, with nil for one that is gone.
func ProgressFrame(kind Kind, script uint64, p agent.Progress, usage Usage) []byte {
	e := newEncoder()
	e.int64(int64(usage.Elapsed))
	e.int(usage.Memory)
	e.int(len(p.Calls))
	for _, call := range p.Calls {
		e.string(call.Tool)
		e.bytes(call.Arguments)
		e.int64(int64(call.Sleep))
	}
	e.bool(p.Done)
	if p.Done {
		e.bytes(p.Result)
		e.string(p.Error)
		e.int64(int64(p.Unused))
		e.int64(int64(p.Unhandled))
		e.string(p.Log)
		e.bindings(p.Bindings)
	}
	return e.frame(kind, script)
}

func (d *decoder) usage() Usage {
	usage := Usage{Elapsed: time.Duration(d.int64()), Memory: d.int()}
	if usage.Elapsed < 0 || usage.Memory < 0 {
		d.fail()
	}
	return usage
}

// progress returns progress that refers to the payload. It bounds sizes, and
// leaves the contents to be checked.
func (d *decoder) progress(snippet *agent.Snippet) agent.Progress {
	var p agent.Progress
	for range d.count(snippet.MaxCalls) {
		p.Calls = append(p.Calls, agent.ScriptCall{
			Tool: d.string(), Arguments: d.bytes(MaxValue), Sleep: time.Duration(d.int64()),
		})
	}
	p.Done = d.bool()
	if p.Done {
		p.Result = d.bytes(MaxValue)
		p.Error = string(d.bytes(maxText))
		p.Unused = int(d.int64())
		p.Unhandled = int(d.int64())
		p.Log = string(d.bytes(maxText))
		p.Bindings = d.bindings(MaxBindings + len(snippet.Bindings))
	}
	return p
}
