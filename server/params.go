package server

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// param is a value that a route takes outside its body.
type param struct {
	in, name string
	// jsonType is "string", "integer" or "boolean".
	jsonType    string
	description string
}

const (
	inPath   = "path"
	inQuery  = "query"
	inHeader = "header"
)

// readQuery keeps the route's own parameters, once they are known to be of their types.
func (x *exchange) readQuery() (err error) {
	if x.query, err = url.ParseQuery(x.r.URL.RawQuery); err != nil {
		return kindInvalid.errorf("the query is malformed: %v", err)
	}
	declared := map[string]param{}
	var names []string
	for _, p := range x.route.params {
		if p.in == inQuery {
			declared[p.name], names = p, append(names, p.name)
		}
	}
	for name, values := range x.query {
		p, known := declared[name]
		switch {
		case !known && (x.s.options.Authorize != nil || x.route.action == public):
			// It may be the application's, or a monitor's.
			delete(x.query, name)
		case !known:
			return kindInvalid.errorf("unknown query parameter %.64q: this route takes %q", name, names)
		case len(values) > 1:
			return kindInvalid.errorf("the query has %s more than once", name)
		case p.jsonType == "boolean" && !slices.Contains([]string{"true", "false"}, values[0]):
			return kindInvalid.errorf("%s is %.64q, but must be true or false", name, values[0])
		case p.jsonType == "integer":
			if _, err := wholeNumber(name, values[0]); err != nil {
				return err
			}
		}
	}
	return nil
}

// number returns a query parameter that readQuery has checked, or 0 if it is absent.
func (x *exchange) number(name string) int64 {
	n, _ := wholeNumber(name, x.query.Get(name))
	return n
}

// limit returns the size of a page, for the runtime to judge.
func (x *exchange) limit() int { return int(min(x.number("limit"), 1<<31-1)) }

func wholeNumber(name, value string) (int64, error) {
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil || n < 0 {
		return 0, kindInvalid.errorf("%s is %.64q, but must be a whole number, 0 or more", name, value)
	}
	return n, nil
}

// headerList returns the items of a header that is a list.
func headerList(r *http.Request, name string) []string {
	items := strings.Split(strings.Join(r.Header.Values(name), ","), ",")
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return items
}

// preferences are what the Prefer header of RFC 7240 asks for.
type preferences struct {
	async bool
	// wait, unless zero, bounds the wait for a turn.
	wait time.Duration
}

// preferencesOf ignores what it does not understand, as the RFC requires.
func preferencesOf(r *http.Request) (p preferences) {
	for _, item := range headerList(r, "Prefer") {
		item, _, _ = strings.Cut(item, ";")
		name, value, _ := strings.Cut(item, "=")
		switch strings.ToLower(strings.TrimSpace(name)) {
		case "respond-async":
			p.async = true
		case "wait":
			if seconds, err := strconv.ParseUint(strings.Trim(value, `" `), 10, 31); err == nil {
				// Even a turn that has ended takes some time to read.
				p.wait = time.Duration(max(seconds, 1)) * time.Second
			}
		}
	}
	return p
}
