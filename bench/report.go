package main

import (
	"fmt"
	"io"
	"text/tabwriter"
)

const stepsNote = `A turn is 10 model steps and 10 tool steps of 1 KiB, each committed before the next starts.
Legion's time also holds accepting the message, a short 21st step (the reply that ends the
turn, which is not counted) and ending the turn. A workflow's, on either, holds its start and its end.
The floor commits only the 20 steps. Latency is from a step's return to the next one's start.`

const memoryNote = `Legion's agents wait for approval, and the workflows for a signal. DBOS can also park a
workflow in the database, but that needs an enterprise licence and is not measured.`

func report(stdout io.Writer, o options, r results) error {
	w := tabwriter.NewWriter(stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintf(w, "\n%s\n", r.Machine)
	fmt.Fprintf(w, "Timings are medians of %d round(s), with their range. 1 kB is 1,000 bytes.\n", o.rounds)
	reportSteps(w, r)
	if len(r.Recovery) > 0 {
		fmt.Fprintf(w, "\nRecovery from SIGKILL inside step %d\truns\tseconds from boot\n", killedStep)
	}
	for _, t := range r.Recovery {
		fmt.Fprintf(w, "%s\t%d\t%s\n", t.name(), t.Runs, t.Seconds.text(2))
	}
	reportFootprints(w, "Stored: tables, TOAST and indexes\tturns\tper turn", r.Storage)
	reportFootprints(w, "Memory: heap and stacks\twaiting runs\tper run", r.Memory)
	if len(r.Memory) > 0 {
		fmt.Fprintln(w, memoryNote)
	}
	if s := r.Scale; s != nil {
		fmt.Fprintf(w, "\nLegion with %d at once\tsteps/s\n", s.Full.AtOnce)
		fmt.Fprintf(w, "empty\t%s\n", s.Empty.PerSecond.text(0))
		fmt.Fprintf(w, "%d agents, %d journal rows\t%s\n", s.Agents, s.Rows, s.Full.PerSecond.text(0))
	}
	if len(r.Figures) > 0 {
		fmt.Fprintln(w, "\nUnder load")
	}
	for _, f := range r.Figures {
		fmt.Fprintf(w, "%s\t%.3f\n", f.Name, f.Value)
	}
	reportTargets(w, o, r.Targets)
	return w.Flush()
}

func (f figure) text(decimals int) string {
	return fmt.Sprintf("%.*f (%.*f to %.*f)", decimals, f.Median, decimals, f.Least, decimals, f.Most)
}

func reportSteps(w io.Writer, r results) {
	if len(r.Steps) == 0 {
		return
	}
	fmt.Fprintln(w, "\nSteps\tturns at once\tsteps/s\tover DBOS\tp50 ms\tp99 ms")
	for _, s := range r.Steps {
		over := "-"
		if ratio := r.overDBOS(s); ratio > 0 {
			over = fmt.Sprintf("%.2f", ratio)
		}
		fmt.Fprintf(w, "%s\t%d\t%s\t%s\t%.2f\t%.2f\n", s.name(), s.AtOnce, s.PerSecond.text(0), over, s.P50, s.P99)
	}
	fmt.Fprintln(w, stepsNote)
}

func reportFootprints(w io.Writer, heading string, all []footprint) {
	if len(all) > 0 {
		fmt.Fprintln(w, "\n"+heading)
	}
	for _, f := range all {
		fmt.Fprintf(w, "%s\t%d\t%s\n", f.name(), f.Runs, f)
	}
}

func reportTargets(w io.Writer, o options, targets []target) {
	if len(targets) > 0 {
		fmt.Fprintln(w, "\nTarget\tLegion\tgoal\tverdict")
	}
	for _, t := range targets {
		verdict := "MISSED"
		if t.Met {
			verdict = "met"
		}
		fmt.Fprintf(w, "%s\t%.3f\t%s\t%s\n", t.Name, t.Measured, t.Goal, verdict)
	}
	if o.sizes != fullSizes || o.rounds < fullRounds {
		fmt.Fprintln(w, "The targets are for the default sizes and at least three rounds, which this run did not use.")
	}
	if o.cpuProfile != "" {
		fmt.Fprintln(w, "Only Legion ran under the profiler, which slows it.")
	}
}
