package server

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/legion-go/legion/server/internal/dashboard"
)

// pageRoutes serve the dashboard's own files, which hold no data, and its sign-in. They are no part of the API.
func (s *Server) pageRoutes() []route {
	return []route{
		s.signInRoute(),
		{method: "GET", path: "/{$}", action: public, serve: servePage},
		{method: "GET", path: "/dashboard/{file}", action: public, params: []param{{in: inPath, name: "file"}}, serve: serveFile},
	}
}

func servePage(x *exchange) error {
	// Without a trailing slash, a browser takes the prefix's last segment for the page's name.
	folder := "./dashboard"
	if asked, err := url.ParseRequestURI(x.r.RequestURI); err == nil {
		path := asked.EscapedPath()
		if last := path[strings.LastIndex(path, "/")+1:]; last != "" {
			folder = "./" + last + "/dashboard"
		}
	}
	page, err := dashboard.Page(folder)
	if err != nil {
		return err
	}
	return x.sendFile(page, "text/html; charset=utf-8")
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
