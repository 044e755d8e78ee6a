package legion

import (
	"context"
	"time"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/store"
)

// Inspection is the cluster as one process sees it. All but Processes and Deaths is that
// process's own, since it started.
type Inspection struct {
	// Now is the store's clock, which judges leases.
	Now       time.Time `json:"now"`
	Processes []Process `json:"processes"`
	// Deaths are the last 20 processes that were found dead, the latest first. One that shut down is not among them.
	Deaths []Death `json:"deaths"`
	// Tree is the live supervision tree.
	Tree Actor `json:"tree"`
	// Sweeps are the last sweeps that found something, and the very last, newest first.
	Sweeps []Sweep `json:"sweeps"`
	// Faults are those of [Runtime.Faults].
	Faults []Fault `json:"faults"`
	// Load is that of [Runtime.Load].
	Load []LimitUse `json:"load"`
	// Activity is the last quarter of an hour in steps of five seconds, oldest first.
	// It is shorter if the process has not run for so long.
	Activity []Activity `json:"activity"`
}

// Process is a runtime that has joined the store.
type Process struct {
	// ID is what [Summary.Owner] holds.
	ID   string `json:"id"`
	Host string `json:"host"`
	PID  int    `json:"pid"`
	// Self marks the process that was asked.
	Self      bool      `json:"self"`
	StartedAt time.Time `json:"started_at"`
	LeaseEnds time.Time `json:"lease_ends"`
	// Runs counts the roots that it owns, up to 1,000.
	Runs int `json:"runs"`
}

// Death is a process that another found dead. If it was only frozen, it may be among the processes again.
type Death struct {
	ID        string    `json:"id"`
	Host      string    `json:"host"`
	PID       int       `json:"pid"`
	StartedAt time.Time `json:"started_at"`
	// LastSeenAt is when it last renewed its lease.
	LastSeenAt time.Time `json:"last_seen_at"`
	FoundAt    time.Time `json:"found_at"`
}

// Actor is a part of the supervision tree, or a sub-agent of a run's actor.
type Actor struct {
	Name string `json:"name"`
	// AgentID is set for an agent.
	AgentID  string  `json:"agent_id,omitempty"`
	Restarts int     `json:"restarts"`
	Children []Actor `json:"children,omitempty"`
	// Omitted counts the children that are left out, past the first hundred.
	Omitted int `json:"omitted,omitempty"`
}

// Sweep is one look at a store for interrupted runs.
type Sweep struct {
	At    time.Time `json:"at"`
	Store string    `json:"store"`
	// Found counts the runs that it took up.
	Found int `json:"found"`
	// Underway counts those that are still being carried on, or wait for their turn.
	Underway int `json:"underway,omitempty"`
	// Left counts the interrupted runs that it did not take up, since this process lacks their agent or a tool.
	Left int `json:"left,omitempty"`
	// Outcomes counts those that are over by their outcome in the log, such as "finished" or "failed".
	Outcomes map[string]int `json:"outcomes"`
	// Error is why the store could not be read.
	Error string `json:"error,omitempty"`
}

// Activity is what was committed from a time on.
type Activity struct {
	At time.Time `json:"at"`
	// Steps counts finished model and tool calls, and Turns the ended turns of roots and sub-agents.
	Steps  int   `json:"steps"`
	Turns  int   `json:"turns"`
	Tokens int64 `json:"tokens"`
}

// mostRunsCounted bounds [Process.Runs].
const mostRunsCounted = 1000

// Inspect returns the state of the cluster, for an operator.
func (rt *Runtime) Inspect(ctx context.Context) (Inspection, error) {
	if _, err := rt.store(); err != nil {
		return Inspection{}, err
	}
	host, err := rt.host(ctx)
	if err != nil {
		return Inspection{}, err
	}
	in := Inspection{Now: host.Now().UTC(), Tree: actorOf(rt.tree.Describe()), Sweeps: []Sweep{}, Faults: rt.Faults()}
	in.Load = rt.Load()
	for _, p := range host.Processes() {
		owned, err := host.Store.List(ctx, store.Filter{Owner: p.ID, Limit: mostRunsCounted})
		if err != nil {
			return Inspection{}, actors.Unavailable(ctx, err)
		}
		in.Processes = append(in.Processes, Process{
			ID:        p.ID.String(),
			Host:      p.Host,
			PID:       p.PID,
			Self:      p.ID == host.Process(),
			StartedAt: p.StartedAt.UTC(),
			LeaseEnds: p.ExpiresAt.UTC(),
			Runs:      len(owned),
		})
	}
	if in.Deaths, err = deathsIn(ctx, host.Store); err != nil {
		return Inspection{}, err
	}
	for _, s := range rt.sweeper.History() {
		in.Sweeps = append(in.Sweeps, Sweep(s))
	}
	for _, a := range rt.telemetry.Activity() {
		in.Activity = append(in.Activity, Activity(a))
	}
	return in, nil
}

func deathsIn(ctx context.Context, s store.Store) ([]Death, error) {
	stored, err := s.Deaths(ctx)
	if err != nil {
		return nil, actors.Unavailable(ctx, err)
	}
	deaths := []Death{}
	for _, d := range stored {
		deaths = append(deaths, Death{
			ID:         d.ID.String(),
			Host:       d.Host,
			PID:        d.PID,
			StartedAt:  d.StartedAt.UTC(),
			LastSeenAt: d.ExpiresAt.Add(-d.Lease).UTC(),
			FoundAt:    d.ReapedAt.UTC(),
		})
	}
	return deaths, nil
}

func actorOf(n actors.Node) Actor {
	a := Actor{Name: n.Name, AgentID: n.AgentID, Restarts: n.Restarts, Omitted: n.Omitted}
	for _, child := range n.Children {
		a.Children = append(a.Children, actorOf(child))
	}
	return a
}
