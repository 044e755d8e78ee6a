package server

import (
	"context"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/internal/duration"
)

// tenantRoutes are those by which an operator looks after tenants and their data.
func (s *Server) tenantRoutes() []route {
	return []route{
		withJSON(s.getUsage, route{
			method:  "GET",
			path:    "/usage",
			name:    "getUsage",
			action:  Usage,
			summary: "Read who spent what on model calls",
			params: []param{
				queryParam("by", "string", "What each item stands for: tenant (the default), agent or model."),
				queryParam("since", "string", "How far to look back, as in 7d or 90m. Default 24h, at most 400d."),
				nameParam("tenant", "Only the use of this tenant."),
			},
			answers: okAnswers("The use, dearest first."),
		}),
		withJSON(s.assignAgent, route{
			method:           "POST",
			path:             "/chat/{id}/assign",
			name:             "assignAgent",
			action:           Assign,
			summary:          "Give an identity, once, to a root that has none, and to its forks",
			params:           []param{paramID},
			authorizesItself: true,
			answers:          okAnswers("They have the identity."),
			refusals:         []*kind{kindNotFound, kindSubAgent, kindIDTaken, kindRunning},
		}),
		withJSONAndStream(s.exportData, jsonLines, route{
			method:           "POST",
			path:             "/export",
			name:             "exportData",
			action:           Export,
			summary:          "Read all the data of a tenant, a user or some labels",
			authorizesItself: true,
			answers:          okAnswers("JSON Lines. The last line is of the kind end."),
		}),
		withJSON(s.eraseData, route{
			method:           "POST",
			path:             "/erase",
			name:             "eraseData",
			action:           Erase,
			summary:          "Remove all the data of a tenant, a user or some labels",
			authorizesItself: true,
			answers:          okAnswers("All of it is removed or, in a dry run, would be but for what is left."),
			refusals:         []*kind{kindUnfinished},
		}),
	}
}

func (s *Server) getUsage(ctx context.Context, x *exchange, _ none) (legion.UsageReport, error) {
	filter := legion.UsageFilter{By: legion.UsageGroup(x.query.Get("by")), Tenant: x.query.Get("tenant")}
	if given := x.query.Get("since"); given != "" {
		since, err := duration.Parse(given)
		if err != nil || since <= 0 {
			return legion.UsageReport{}, kindInvalid.errorf("since is %.64q, but must be a time such as 7d", given)
		}
		filter.Since = since
	}
	return s.rt.Usage(ctx, filter)
}

type assignRequest struct {
	Tenant *string `json:"tenant,omitempty" jsonschema:"Give a tenant, a user or both."`
	User   *string `json:"user,omitempty"`
}

type assignment struct {
	AgentIDs []string `json:"agent_ids" jsonschema:"The root, and then its forks."`
}

func (s *Server) assignAgent(ctx context.Context, x *exchange, in assignRequest) (assignment, error) {
	who, err := identityOf(in.Tenant, in.User)
	if err != nil {
		return assignment{}, err
	}
	access := Access{Action: Assign, AgentID: x.id(), For: who}
	if err := x.authorize(operators, access); err != nil {
		return assignment{}, err
	}
	if err := x.authorizeStamp(access, stamp{who: who}); err != nil {
		return assignment{}, err
	}
	ids, err := s.rt.Assign(ctx, x.id(), who)
	return assignment{AgentIDs: ids}, err
}
