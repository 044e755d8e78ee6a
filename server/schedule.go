package server

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/schedule"
)

func (s *Server) scheduleRoutes() []route {
	name := pathParam("name", "The schedule's name.")
	key := headerParam("Idempotency-Key", "string", "Run again with the same key, the message is sent once.")
	byName := []param{name}
	notFound := []*kind{kindNotFound}
	return []route{
		withJSON(s.listSchedules, route{
			method:  "GET",
			path:    "/schedules",
			name:    "listSchedules",
			action:  Schedules,
			summary: "List every schedule with its next times, newest first",
			params:  []param{queryParam("search", "string", "Part of a name."), paramCursor, paramLimit},
			answers: okAnswers("A page of schedules."),
		}),
		withJSON(s.addSchedule, route{
			method:   "POST",
			path:     "/schedules",
			name:     "addSchedule",
			action:   Schedules,
			summary:  "Add a schedule",
			answers:  []answer{{status: http.StatusCreated, meaning: "It is stored.", hasLocation: true}},
			refusals: []*kind{kindUndefined, kindIDTaken},
		}),
		withJSON(s.getSchedule, route{
			method:   "GET",
			path:     "/schedules/{name}",
			name:     "getSchedule",
			action:   Schedules,
			summary:  "Read a schedule with its next times",
			params:   byName,
			answers:  okAnswers("The schedule."),
			refusals: notFound,
		}),
		withJSON(s.pauseSchedule, route{
			method:   "POST",
			path:     "/schedules/{name}/pause",
			name:     "pauseSchedule",
			action:   Schedules,
			summary:  "Stop a schedule from firing",
			params:   byName,
			answers:  okAnswers("The schedule."),
			refusals: notFound,
		}),
		withJSON(s.resumeSchedule, route{
			method:   "POST",
			path:     "/schedules/{name}/resume",
			name:     "resumeSchedule",
			action:   Schedules,
			summary:  "Have a schedule fire again, from its next tick on",
			params:   byName,
			answers:  okAnswers("The schedule."),
			refusals: notFound,
		}),
		withJSON(s.runSchedule, route{
			method:   "POST",
			path:     "/schedules/{name}/run",
			name:     "runSchedule",
			action:   Schedules,
			summary:  "Send a schedule's message now",
			params:   []param{name, key},
			answers:  []answer{{status: http.StatusAccepted, meaning: "The message is stored.", hasLocation: true}},
			refusals: []*kind{kindNotFound, kindUndefined, kindIDTaken, kindSubAgent, kindInboxFull},
		}),
		withJSON(s.removeSchedule, route{
			method:   "DELETE",
			path:     "/schedules/{name}",
			name:     "removeSchedule",
			action:   Schedules,
			summary:  "Remove a schedule that is in no live configuration",
			params:   byName,
			answers:  []answer{{status: http.StatusNoContent, meaning: "It is removed."}},
			refusals: notFound,
		}),
	}
}

// scheduleShape describes the JSON that a [schedule.Schedule] reads.
type scheduleShape struct {
	Name     string            `json:"name" jsonschema:"1 to 64 letters, digits, _ or -."`
	Cron     string            `json:"cron,omitempty" jsonschema:"Five fields. Give one of cron, every and at."`
	Every    string            `json:"every,omitempty" jsonschema:"An interval, as in 10m."`
	At       time.Time         `json:"at,omitzero" jsonschema:"A single time."`
	TimeZone string            `json:"time_zone,omitempty" jsonschema:"The zone of cron. The default is UTC."`
	Agent    string            `json:"agent" jsonschema:"The name of an agent or a workflow."`
	Message  json.RawMessage   `json:"message" jsonschema:"The text, or a workflow's input. An answer has it as text."`
	AgentID  string            `json:"agent_id,omitempty" jsonschema:"The conversation that gets every tick."`
	Tenant   string            `json:"tenant,omitempty" jsonschema:"The tenant that its ticks are sent for."`
	User     string            `json:"user,omitempty" jsonschema:"The user that its ticks are sent for."`
	Labels   map[string]string `json:"labels,omitempty" jsonschema:"For the conversations that it starts."`
	Missed   schedule.Missed   `json:"missed,omitempty"`
	Overlap  schedule.Overlap  `json:"overlap,omitempty"`
}

// scheduleStatusShape describes the JSON that a [schedule.Status] writes.
type scheduleStatusShape struct {
	scheduleShape
	schedule.Progress
}

func (s *Server) listSchedules(ctx context.Context, x *exchange, _ none) (legion.Page[schedule.Status], error) {
	filter := legion.ScheduleFilter{Search: x.query.Get("search"), Cursor: x.query.Get("cursor"), Limit: x.limit()}
	return s.rt.Schedules(ctx, filter)
}

func (s *Server) addSchedule(ctx context.Context, x *exchange, in schedule.Schedule) (schedule.Status, error) {
	who := legion.Identity{Tenant: in.Tenant, User: in.User}
	access := Access{Agent: in.Agent, AgentID: in.AgentID, Name: in.Name, For: who}
	if err := x.authorizeStamp(access, stamp{labels: in.Labels, who: who}); err != nil {
		return schedule.Status{}, err
	}
	added, err := s.rt.AddSchedule(ctx, in)
	if err == nil {
		x.setLocation("/schedules/" + added.Name)
	}
	return added, err
}

func (s *Server) getSchedule(ctx context.Context, x *exchange, _ none) (schedule.Status, error) {
	return s.rt.Schedule(ctx, x.path.Get("name"))
}

func (s *Server) pauseSchedule(ctx context.Context, x *exchange, _ none) (schedule.Status, error) {
	return s.rt.PauseSchedule(ctx, x.path.Get("name"))
}

func (s *Server) resumeSchedule(ctx context.Context, x *exchange, _ none) (schedule.Status, error) {
	return s.rt.ResumeSchedule(ctx, x.path.Get("name"))
}

func (s *Server) runSchedule(ctx context.Context, x *exchange, _ none) (schedule.Tick, error) {
	key, err := idempotencyKey(x.r)
	if err != nil {
		return schedule.Tick{}, err
	}
	tick, err := s.rt.RunSchedule(ctx, x.path.Get("name"), legion.Key(key))
	if err == nil {
		x.setTurnLocation(tick.AgentID, tick.Turn)
	}
	return tick, err
}

func (s *Server) removeSchedule(ctx context.Context, x *exchange, _ none) (none, error) {
	return none{}, s.rt.RemoveSchedule(ctx, x.path.Get("name"))
}
