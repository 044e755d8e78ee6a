package server

import (
	"context"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/server/internal/dashboard"
	"github.com/legion-go/legion/server/internal/markdown"
	"github.com/legion-go/legion/story"
)

// viewRoutes give the dashboard an agent's story in the shapes that it draws. They change with the page.
func (s *Server) viewRoutes() []route {
	view := func(method, path string, params ...param) route {
		params = append(params, paramID)
		path = "/dashboard/agents/{id}" + path
		return route{method: method, path: path, action: Read, params: params, answers: okAnswers("")}
	}
	return []route{
		withJSON(s.viewWindow, view("GET", "",
			queryParam("from", "integer", "The first item. The default leaves out all but the latest."),
			queryParam("after", "integer", "Leave out the items that have not changed since this entry."))),
		withJSON(s.viewItem, view("GET", "/items/{n}", pathParam("n", ""))),
		withJSON(s.viewRequest, view("GET", "/requests/{request}", pathParam("request", ""))),
		// This is /ws under the action Read, since an application need not allow Connect for the dashboard.
		withStream(s.openWebSocket, "", view("GET", "/live")),
		withJSON(s.viewMarkdown, view("POST", "/markdown")),
	}
}

type windowView struct {
	dashboard.Window
	Agent legion.Summary `json:"agent"`
}

func (s *Server) viewWindow(ctx context.Context, x *exchange, _ none) (windowView, error) {
	summary, err := s.rt.Lookup(ctx, x.id())
	if err != nil {
		return windowView{}, err
	}
	told, err := s.rt.Story(ctx, x.id())
	if err != nil {
		return windowView{}, err
	}
	from := dashboard.LatestFrom(told)
	if x.query.Has("from") {
		from = int(min(x.number("from"), int64(len(told.Items))))
	}
	return windowView{Window: dashboard.WindowOf(told, from, x.number("after")), Agent: summary}, nil
}

func (s *Server) viewItem(ctx context.Context, x *exchange, _ none) (dashboard.Item, error) {
	n, err := wholeNumber("the item", x.path.Get("n"))
	if err != nil {
		return dashboard.Item{}, err
	}
	told, err := s.rt.Story(ctx, x.id())
	if err != nil {
		return dashboard.Item{}, err
	}
	if n >= int64(len(told.Items)) {
		return dashboard.Item{}, kindNotFound.errorf("the story of %s has no item %d", x.id(), n)
	}
	return dashboard.Whole(told.Items[n]), nil
}

// requestView is what has become of a request.
type requestView struct {
	story.Wait
	// State is that of its call.
	State story.State `json:"state"`
	// Compensation reports that the call is one.
	Compensation bool `json:"compensation,omitempty"`
	// Cancel is set if a cancel is stored, which will withdraw the request.
	Cancel *story.Cancel `json:"cancel,omitempty"`
}

// viewRequest takes the id of the agent that asked, which may be a sub-agent.
func (s *Server) viewRequest(ctx context.Context, x *exchange, _ none) (requestView, error) {
	told, err := s.rt.Story(ctx, x.id())
	if err != nil {
		return requestView{}, err
	}
	request := x.path.Get("request")
	for _, item := range told.Items {
		if item.Step == nil {
			continue
		}
		for _, wait := range item.Step.Waits {
			if wait.Request == request {
				view := requestView{Wait: wait, State: item.Step.State, Cancel: told.Cancel}
				view.Compensation = item.Step.Compensation
				return view, nil
			}
		}
	}
	return requestView{}, kindNotFound.errorf("%s has made no request %.40q", x.id(), request)
}

type markdownRequest struct {
	Text string `json:"text"`
}

// viewMarkdown parses a reply that is still being written. The page has its text from the live connection.
func (s *Server) viewMarkdown(_ context.Context, _ *exchange, in markdownRequest) ([]markdown.Node, error) {
	return markdown.Parse(in.Text), nil
}
