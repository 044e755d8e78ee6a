package main

import "fmt"

// results is the line that -json prints. What was not measured is left out.
type results struct {
	// The ratios are of medians, and above 1 where DBOS is slower. Maps are by turns at once.
	StepsVsDBOS    map[int]float64 `json:"steps_vs_dbos,omitempty"`
	StepsVsFloor   map[int]float64 `json:"steps_vs_floor,omitempty"`
	RecoveryVsDBOS float64         `json:"recovery_vs_dbos,omitempty"`
	FloorVsDBOS    map[int]float64 `json:"floor_vs_dbos,omitempty"`
	FullVsEmpty    float64         `json:"full_vs_empty,omitempty"`

	Steps    []rate         `json:"steps,omitempty"`
	Recovery []recoveryTime `json:"recovery,omitempty"`
	Storage  []footprint    `json:"storage,omitempty"`
	Memory   []footprint    `json:"memory,omitempty"`
	Scale    *scaling       `json:"scale,omitempty"`
	Figures  []namedFigure  `json:"figures,omitempty"`
	Targets  []target       `json:"targets,omitempty"`
	Machine  machine        `json:"machine"`
}

type namedFigure struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

type target struct {
	Name     string  `json:"name"`
	Measured float64 `json:"measured"`
	Goal     string  `json:"goal"`
	Met      bool    `json:"met"`
}

func atLeast(name string, measured, goal float64) target {
	return target{Name: name, Measured: measured, Goal: fmt.Sprintf("at least %g", goal), Met: measured >= goal}
}

func under(name string, measured, goal float64) target {
	return target{Name: name, Measured: measured, Goal: fmt.Sprintf("under %g", goal), Met: measured < goal}
}

// The goals for the step rate are by turns at once.
var (
	stepGoals  = map[int]float64{1: 2, 64: 5, 256: 7}
	floorGoals = map[int]float64{1: 0.72, 64: 0.6, 256: 0.7}
)

// compare works out the ratios, and holds them against the targets.
func (r *results) compare() {
	r.compareSteps()
	r.compareWorkflows()
	r.compareWithFloor()
	r.compareRecovery()
	r.compareFootprints("stored kB per turn", r.Storage, 30)
	r.compareFootprints("kB of memory per waiting run", r.Memory, 0.2)
	for _, f := range r.Memory {
		if f.Kind == kindWorkflow {
			r.Targets = append(r.Targets, under("kB of memory per waiting workflow", f.Bytes/1000, 0.2))
		}
	}
	if s := r.Scale; s != nil {
		r.FullVsEmpty = s.Full.PerSecond.Median / s.Empty.PerSecond.Median
		r.Targets = append(r.Targets, atLeast("step rate when full, over empty", r.FullVsEmpty, 0.8))
	}
}

// overDBOS compares a rate with that of DBOS at its best pool size. It is 0 if DBOS did not run.
func (r *results) overDBOS(of rate) float64 {
	var best float64
	for _, s := range r.Steps {
		if s.Kind == kindDBOS && s.AtOnce == of.AtOnce {
			best = max(best, s.PerSecond.Median)
		}
	}
	if best == 0 {
		return 0
	}
	return of.PerSecond.Median / best
}

func (r *results) compareSteps() {
	r.StepsVsDBOS = map[int]float64{}
	r.FloorVsDBOS = map[int]float64{}
	for _, s := range r.Steps {
		switch ratio := r.overDBOS(s); {
		case ratio == 0:
		case s.Kind == kindFloor:
			r.FloorVsDBOS[s.AtOnce] = ratio
		case s.Kind == kindLegion:
			r.StepsVsDBOS[s.AtOnce] = ratio
			if goal, ok := stepGoals[s.AtOnce]; ok {
				name := fmt.Sprintf("step rate over DBOS's, %d at once", s.AtOnce)
				r.Targets = append(r.Targets, atLeast(name, ratio, goal))
			}
		}
	}
}

// compareWorkflows holds a workflow to the ratio over DBOS that an agent's turn reached in the same run.
func (r *results) compareWorkflows() {
	for _, s := range r.Steps {
		if ofAgents := r.StepsVsDBOS[s.AtOnce]; s.Kind == kindWorkflow && ofAgents > 0 {
			name := fmt.Sprintf("a workflow's step rate over an agent's, %d at once", s.AtOnce)
			r.Targets = append(r.Targets, atLeast(name, r.overDBOS(s)/ofAgents, 1))
		}
	}
}

func (r *results) compareWithFloor() {
	floor := map[int]float64{}
	for _, s := range r.Steps {
		if s.Kind == kindFloor {
			floor[s.AtOnce] = s.PerSecond.Median
		}
	}
	r.StepsVsFloor = map[int]float64{}
	for _, s := range r.Steps {
		if s.Kind != kindLegion || floor[s.AtOnce] == 0 {
			continue
		}
		share := s.PerSecond.Median / floor[s.AtOnce]
		r.StepsVsFloor[s.AtOnce] = share
		if goal, ok := floorGoals[s.AtOnce]; ok {
			name := fmt.Sprintf("step rate over the floor's, %d at once", s.AtOnce)
			r.Targets = append(r.Targets, atLeast(name, share, goal))
		}
	}
}

func (r *results) compareRecovery() {
	best := map[kind]float64{}
	for _, t := range r.Recovery {
		if seconds, ok := best[t.Kind]; !ok || t.Seconds.Median < seconds {
			best[t.Kind] = t.Seconds.Median
		}
	}
	if best[kindLegion] > 0 && best[kindDBOS] > 0 {
		r.RecoveryVsDBOS = best[kindDBOS] / best[kindLegion]
		r.Targets = append(r.Targets, atLeast("recovery speed over DBOS's", r.RecoveryVsDBOS, 3))
	}
}

func (r *results) compareFootprints(name string, all []footprint, goal float64) {
	for _, f := range all {
		if f.Kind == kindLegion {
			r.Targets = append(r.Targets, under(name, f.Bytes/1000, goal))
		}
	}
}
