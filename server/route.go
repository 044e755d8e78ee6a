package server

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"path"
	"reflect"
	"slices"
	"strings"
)

// route is one operation of the API: both how it is served and how it is documented.
type route struct {
	method, path string
	// name is the operation's id in the OpenAPI document.
	name, summary string
	action        Action
	params        []param
	// answers are the statuses of success, the usual one first.
	answers []answer
	// refusals are the problems that it has beyond those of every route.
	refusals []*kind

	// in and out are the types of the bodies.
	in, out   reflect.Type
	mediaType string
	serve     func(*exchange) error
}

type answer struct {
	status  int
	meaning string
	// located reports that it can have a Location header.
	located bool
}

// none is the type of a body that is absent.
type none struct{}

func (r *route) pattern() string { return r.method + " " + r.path }

// withJSON completes a route that takes and returns JSON.
func withJSON[In, Out any](handle func(context.Context, *exchange, In) (Out, error), r route) route {
	r.in, r.out, r.mediaType = reflect.TypeFor[In](), reflect.TypeFor[Out](), plainJSON
	shape := strictSchema(r.in)
	r.serve = func(x *exchange) error {
		in, err := readJSON[In](x, shape)
		if err != nil {
			return err
		}
		var out Out
		err = x.s.outages.guard(x.r.Context(), func(ctx context.Context) (err error) {
			out, err = handle(ctx, x, in)
			return err
		})
		if err != nil {
			return err
		}
		if status := cmp.Or(x.status, r.answers[0].status); status == http.StatusNoContent {
			x.start(status, "")
		} else {
			sendJSON(x, status, plainJSON, out)
		}
		return nil
	}
	return r
}

// withStream completes a route that writes its own answer.
func withStream(handle func(*exchange) error, mediaType string, r route) route {
	r.in, r.mediaType = reflect.TypeFor[none](), mediaType
	shape := strictSchema(r.in)
	r.serve = func(x *exchange) error {
		if _, err := readJSON[none](x, shape); err != nil {
			return err
		}
		return handle(x)
	}
	return r
}

// match is what the mux finds for a request. It stands in for the ResponseWriter,
// so that the mux only chooses, and never answers in words of its own.
type match struct {
	http.ResponseWriter
	route *route
	path  url.Values
	// allowed are the methods of a path that has no route for this one.
	allowed []string
}

func newMux(table []route) *http.ServeMux {
	mux, methods := http.NewServeMux(), map[string][]string{}
	for i := range table {
		r := &table[i]
		methods[r.path] = append(methods[r.path], r.method)
		if r.method == http.MethodGet {
			methods[r.path] = append(methods[r.path], http.MethodHead)
		}
		mux.HandleFunc(r.pattern(), func(w http.ResponseWriter, req *http.Request) {
			m := w.(*match)
			m.route, m.path = r, url.Values{}
			for _, p := range r.params {
				if p.in == inPath {
					m.path.Set(p.name, req.PathValue(p.name))
				}
			}
		})
	}
	for path, allowed := range methods {
		slices.Sort(allowed)
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { w.(*match).allowed = allowed })
	}
	mux.HandleFunc("/", func(http.ResponseWriter, *http.Request) {})
	return mux
}

func (x *exchange) match() *match {
	m, u := &match{ResponseWriter: x.w}, *x.r.URL
	// A prefix that ends in a slash takes the path's first with it.
	if !strings.HasPrefix(u.Path, "/") {
		u.Path, u.RawPath = "/"+u.Path, "/"+u.EscapedPath()
	}
	// The mux would redirect an unclean path, to outside the prefix.
	if escaped := u.EscapedPath(); escaped == path.Clean(escaped) {
		x.s.mux.ServeHTTP(m, &http.Request{Method: x.r.Method, URL: &u})
	}
	return m
}

func (x *exchange) dispatch() error {
	m := x.match()
	if m.route == nil {
		return x.unrouted(m.allowed)
	}
	x.route, x.path = m.route, m.path
	action := x.route.action
	if err := x.admit(action); err != nil {
		return err
	}
	if err := x.readQuery(); err != nil {
		return err
	}
	// Whom a message is for is in its body, so that route asks later.
	if action != public && action != Send {
		if err := x.authorize(Access{action, x.query.Get("agent"), cmp.Or(x.id(), x.query.Get("agent_id"))}); err != nil {
			return err
		}
	}
	return x.route.serve(x)
}

func (x *exchange) unrouted(allowed []string) error {
	if err := x.admit(Describe); err != nil {
		return err
	}
	if allowed == nil {
		return kindNoRoute.errorf("there is no route %.200q: /openapi.json lists them", x.r.URL.Path)
	}
	x.w.Header().Set("Allow", strings.Join(allowed, ", "))
	return kindMethod.errorf("this route does not take %.20q: use one of %q", x.r.Method, allowed)
}
