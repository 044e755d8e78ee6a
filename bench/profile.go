package main

import (
	"bytes"
	"errors"
	"os"
	"runtime/pprof"

	"github.com/google/pprof/profile"
)

// profiler joins the CPU profiles of one contender's timed work, in this process and its children.
type profiler struct {
	path   string
	of     contender
	pieces []*profile.Profile
}

func newProfiler(o options) profiler {
	p := profiler{path: o.cpuProfile}
	if legions := o.contenders(kindLegion, kindSQLite, kindWorkflow); p.path != "" && len(legions) > 0 {
		p.of = legions[0]
	}
	return p
}

func (p *profiler) covers(c contender) bool { return c == p.of }

func (p *profiler) record(c contender, work func() error) error {
	piece, err := profileIf(p.covers(c), work)
	return errors.Join(err, p.add(piece))
}

func (p *profiler) add(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	piece, err := profile.ParseData(data)
	if err == nil {
		p.pieces = append(p.pieces, piece)
	}
	return err
}

func (p *profiler) save() error {
	if p.path == "" {
		return nil
	}
	if len(p.pieces) == 0 {
		return errors.New("there is no profile: -cpuprofile needs Legion in steps, recovery or scale")
	}
	whole, err := profile.Merge(p.pieces)
	if err != nil {
		return err
	}
	file, err := os.Create(p.path)
	if err != nil {
		return err
	}
	return errors.Join(whole.Write(file), file.Close())
}

// profileIf does work and, if on, returns its CPU profile.
func profileIf(on bool, work func() error) ([]byte, error) {
	if !on {
		return nil, work()
	}
	var data bytes.Buffer
	if err := pprof.StartCPUProfile(&data); err != nil {
		return nil, err
	}
	err := work()
	pprof.StopCPUProfile()
	return data.Bytes(), err
}
