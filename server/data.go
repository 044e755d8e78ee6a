package server

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"

	"github.com/legion-go/legion"
)

const jsonLines = "application/x-ndjson"

// condition is a field that narrows what is exported or erased. Elsewhere null stands for a field that is left out,
// but here that would select more than was meant. So a condition that is null is given and empty, and is refused.
type condition[T any] struct{ given *T }

func (c *condition[T]) UnmarshalJSON(data []byte) error {
	c.given = new(T)
	return json.Unmarshal(data, c.given)
}

// selection says whose data is meant.
type selection struct {
	Tenant   condition[string]            `json:"tenant,omitzero"`
	User     condition[string]            `json:"user,omitzero"`
	NoTenant bool                         `json:"no_tenant,omitempty"`
	Labels   condition[map[string]string] `json:"labels,omitzero"`
}

func (selection) fieldDescriptions() map[string]string {
	return map[string]string{
		"tenant":    "Give at least one of tenant, user and labels. None may be null or empty.",
		"user":      "Without a tenant, it is refused if several tenants have a user of this name.",
		"no_tenant": "In place of a tenant: only what belongs to none.",
		"labels":    "All of them must be there.",
	}
}

// authorizeSelection returns the selector of a selection, if the caller may do the route's action on it.
func (x *exchange) authorizeSelection(in selection) (legion.Selector, error) {
	selector := legion.Selector{Tenant: in.Tenant.given, User: in.User.given, NoTenant: in.NoTenant}
	if in.Labels.given != nil {
		selector.Labels = map[string]string{}
		maps.Copy(selector.Labels, *in.Labels.given)
	}
	who, err := identityOf(selector.Tenant, selector.User)
	if err != nil {
		return selector, err
	}
	return selector, x.authorize(operators, Access{Action: x.route.action, For: who})
}

// exportData answers POST /export. An error after the first line cuts the connection.
func (s *Server) exportData(x *exchange, in selection) error {
	selector, err := x.authorizeSelection(in)
	if err != nil {
		return err
	}
	return s.outages.guard(x.r.Context(), func(ctx context.Context) error {
		return s.rt.Export(ctx, selector, exportWriter{x})
	})
}

// exportWriter begins the answer with the first line, so that a refusal can still be sent as a problem.
type exportWriter struct{ x *exchange }

func (w exportWriter) Write(line []byte) (int, error) {
	if !w.x.started {
		w.x.start(http.StatusOK, jsonLines)
	}
	if err := w.x.write(line); err != nil {
		return 0, err
	}
	return len(line), nil
}

type eraseRequest struct {
	selection
	DryRun bool `json:"dry_run,omitempty" jsonschema:"Remove nothing, and report what would be removed."`
}

// erasureError is an error that ended an erasure, with what had been removed by then.
type erasureError struct {
	error
	report legion.Erasure
}

func (e *erasureError) Unwrap() error { return e.error }

func (s *Server) eraseData(ctx context.Context, x *exchange, in eraseRequest) (legion.Erasure, error) {
	selector, err := x.authorizeSelection(in.selection)
	if err != nil {
		return legion.Erasure{}, err
	}
	if in.DryRun {
		return s.rt.Erase(ctx, selector, legion.DryRun())
	}
	report, err := s.rt.Erase(ctx, selector)
	if err != nil && len(report.Conversations)+len(report.Schedules)+len(report.Left) > 0 {
		err = &erasureError{error: err, report: report}
	}
	return report, err
}
