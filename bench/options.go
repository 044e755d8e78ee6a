package main

import (
	"flag"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

type options struct {
	parts         []string
	kinds         []kind
	concurrency   []int
	dbosPools     []int
	processCounts []int
	rounds        int
	duration      time.Duration
	cpuProfile    string
	json          bool
	sizes
}

// sizes say how much work the parts other than steps do.
type sizes struct {
	killed, storedTurns, waiting, dbosWaiting, fillAgents, fillRows int
	// shrink divides the sizes of the parts from wake to processes.
	shrink int
}

// fullSizes are those at which the targets apply.
var fullSizes = sizes{
	killed:      1000,
	storedTurns: 2000,
	waiting:     20_000,
	dbosWaiting: 2000,
	fillAgents:  100_000,
	fillRows:    1_000_000,
	shrink:      1,
}

func (s sizes) shrunk(size int) int { return max(size/s.shrink, 1) }

const fullRounds = 3

func parseOptions(args []string, stderr io.Writer) (options, error) {
	o := options{
		kinds:         kinds,
		concurrency:   []int{1, 64, 256},
		dbosPools:     []int{10},
		processCounts: []int{1, 4, 16},
		rounds:        fullRounds,
		sizes:         fullSizes,
	}
	for _, p := range parts {
		o.parts = append(o.parts, p.name)
	}
	f := flag.NewFlagSet("bench", flag.ContinueOnError)
	f.SetOutput(stderr)
	listFlag(f, "parts", "what to measure", &o.parts, oneOf(o.parts))
	listFlag(f, "contenders", "whom to measure", &o.kinds, oneOf(kinds))
	listFlag(f, "concurrency", "turns at once; storage and scale take the middle one", &o.concurrency, positive)
	listFlag(f, "dbos-pools", "DBOS pool sizes to sweep, such as 4,6,10,20,40; ratios take the best",
		&o.dbosPools, positive)
	listFlag(f, "processes", "processes that share the database", &o.processCounts, positive)
	countFlag(f, "rounds", "rounds of each timed measurement", &o.rounds)
	f.DurationVar(&o.duration, "duration", 2*time.Second,
		"how long a round starts new turns, after a warm-up of a quarter of that")
	f.StringVar(&o.cpuProfile, "cpuprofile", "",
		"write a profile of Legion's timed work to this `file`: of the first of legion, sqlite and workflow")
	f.BoolVar(&o.json, "json", false, "end with all figures as one line of JSON")
	countFlag(f, "killed", "recovery: runs that are killed", &o.killed)
	countFlag(f, "stored-turns", "storage: turns", &o.storedTurns)
	countFlag(f, "waiting", "memory: Legion's waiting runs", &o.waiting)
	countFlag(f, "dbos-waiting", "memory: DBOS's waiting workflows", &o.dbosWaiting)
	countFlag(f, "fill-agents", "scale: least agents stored", &o.fillAgents)
	countFlag(f, "fill-rows", "scale: least journal rows stored", &o.fillRows)
	countFlag(f, "shrink", "the other parts: divide their work by this", &o.shrink)
	switch err := f.Parse(args); {
	case err != nil:
		return o, err
	case f.NArg() > 0:
		return o, fmt.Errorf("%q is not a flag: see -h", f.Arg(0))
	case o.duration <= 0:
		return o, fmt.Errorf("-duration is %v, but must be positive", o.duration)
	}
	return o, nil
}

// contenders returns the chosen ones of these kinds, DBOS once for each pool size.
func (o options) contenders(of ...kind) (all []contender) {
	for _, k := range of {
		switch {
		case !slices.Contains(o.kinds, k):
		case k == kindDBOS:
			for _, size := range o.dbosPools {
				all = append(all, contender{Kind: k, Pool: size})
			}
		default:
			all = append(all, contender{Kind: k})
		}
	}
	return all
}

func (o options) middleConcurrency() int { return o.concurrency[len(o.concurrency)/2] }

func listFlag[T comparable](f *flag.FlagSet, name, usage string, list *[]T, parse func(string) (T, error)) {
	preset := strings.ReplaceAll(strings.Trim(fmt.Sprint(*list), "[]"), " ", ",")
	f.Func(name, fmt.Sprintf("a `list` of %s (default %s)", usage, preset), func(text string) error {
		*list = nil
		for item := range strings.SplitSeq(text, ",") {
			value, err := parse(item)
			if err != nil {
				return err
			}
			if !slices.Contains(*list, value) {
				*list = append(*list, value)
			}
		}
		return nil
	})
}

func countFlag(f *flag.FlagSet, name, usage string, count *int) {
	f.Func(name, fmt.Sprintf("%s (default %d)", usage, *count), func(text string) (err error) {
		*count, err = positive(text)
		return err
	})
}

func positive(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not a whole number above 0", text)
	}
	return n, nil
}

func oneOf[T ~string](known []T) func(string) (T, error) {
	return func(text string) (T, error) {
		if !slices.Contains(known, T(text)) {
			return "", fmt.Errorf("%q is not one of %v", text, known)
		}
		return T(text), nil
	}
}
