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
	}
}

func (s *Server) getUsage(ctx context.Context, x *exchange, _ none) (legion.UsageReport, error) {
	filter := legion.UsageFilter{By: legion.UsageGroup(x.query.Get("by")), Tenant: x.query.Get("tenant")}
	if since := x.query.Get("since"); since != "" {
		var err error
		if filter.Since, err = duration.Parse(since); err != nil || filter.Since <= 0 {
			return legion.UsageReport{}, kindInvalid.errorf("since is %.64q, but must be a time such as 7d or 90m", since)
		}
	}
	return s.rt.Usage(ctx, filter)
}
