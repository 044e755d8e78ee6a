package server

import (
	"net/http"
	"net/url"
	"path"
	"strconv"

	"github.com/legion-go/legion/server/internal/dashboard"
)

// pageRoutes serve the dashboard: its files, which hold no data, its sign-in, and its own views.
// They are no part of the API.
func (s *Server) pageRoutes() []route {
	return append(s.viewRoutes(), []route{
		s.signInRoute(),
		{method: "GET", path: "/{$}", action: public, serve: servePage},
		{
			method: "GET",
			path:   "/dashboard/{file}",
			action: public,
			params: []param{{in: inPath, name: "file"}},
			serve:  serveFile,
		},
	}...)
}

func servePage(x *exchange) error {
	page, err := dashboard.Page(filesFolder(x.r))
	if err != nil {
		return err
	}
	return x.sendFile(page, "text/html; charset=utf-8")
}

// filesFolder returns the URL of the dashboard's files, relative to the page that r asks for.
// A browser drops what follows the page's last slash, so the page /ops/legion needs
// ./legion/dashboard, where /ops/legion/ needs only ./dashboard.
func filesFolder(r *http.Request) string {
	asked, err := url.ParseRequestURI(r.RequestURI)
	if err != nil {
		return "./dashboard"
	}
	_, lastSegment := path.Split(asked.EscapedPath())
	if lastSegment == "" {
		return "./dashboard"
	}
	return "./" + lastSegment + "/dashboard"
}

func serveFile(x *exchange) error {
	content, mediaType, ok := dashboard.File(x.path.Get("file"))
	if !ok {
		return kindNoRoute.errorf("the dashboard has no file %.200q", x.path.Get("file"))
	}
	return x.sendFile(content, mediaType)
}

func (x *exchange) sendFile(content []byte, mediaType string) error {
	header := x.w.Header()
	header.Set("Content-Security-Policy", dashboard.Policy)
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Content-Length", strconv.Itoa(len(content)))
	x.start(http.StatusOK, mediaType)
	_ = x.write(content) // A browser that has left needs no answer.
	return nil
}
