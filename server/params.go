package server

import (
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/legion-go/legion"
)

// param is a value that a route takes outside its body.
type param struct {
	// in is inPath, inQuery or inHeader.
	in   string
	name string
	// jsonType is "string", "integer" or "boolean", or "array" for a string that may be repeated.
	jsonType    string
	description string
	// refusesEmpty is set where an empty value, as from a variable that was not set, would select everything.
	refusesEmpty bool
}

const (
	inPath   = "path"
	inQuery  = "query"
	inHeader = "header"
)

func pathParam(name, description string) param {
	return param{in: inPath, name: name, jsonType: "string", description: description}
}

func queryParam(name, jsonType, description string) param {
	return param{in: inQuery, name: name, jsonType: jsonType, description: description}
}

// nameParam is a query parameter that selects by a name, which must not be empty.
func nameParam(name, description string) param {
	return param{in: inQuery, name: name, jsonType: "string", description: description, refusesEmpty: true}
}

func headerParam(name, jsonType, description string) param {
	return param{in: inHeader, name: name, jsonType: jsonType, description: description}
}

// check returns nil if a query gives the parameter as its type allows.
func (p param) check(values []string) error {
	if len(values) > 1 && p.jsonType != "array" {
		return kindInvalid.errorf("the query has %s more than once", p.name)
	}
	value := values[0]
	if value == "" && p.refusesEmpty {
		return kindInvalid.errorf("%s is empty: give a name, or leave it out", p.name)
	}
	switch p.jsonType {
	case "boolean":
		if value != "true" && value != "false" {
			return kindInvalid.errorf("%s is %.64q, but must be true or false", p.name, value)
		}
	case "integer":
		_, err := wholeNumber(p.name, value)
		return err
	}
	return nil
}

// readQuery checks the query, and keeps in x.query the parameters that the route declares.
func (x *exchange) readQuery() (err error) {
	if x.query, err = url.ParseQuery(x.r.URL.RawQuery); err != nil {
		return kindInvalid.errorf("the query is malformed: %v", err)
	}
	declared := map[string]param{}
	var names []string
	for _, p := range x.route.params {
		if p.in == inQuery {
			declared[p.name] = p
			names = append(names, p.name)
		}
	}
	// An unknown parameter may be meant for the application's Authorize or Identify, or come from a monitor.
	wasIdentified := x.role == RoleUser && x.s.options.Identify != nil
	ignoreUnknown := x.s.options.Authorize != nil || wasIdentified || x.route.action == public
	for name, values := range x.query {
		p, known := declared[name]
		switch {
		case known:
			if err := p.check(values); err != nil {
				return err
			}
		case ignoreUnknown:
			delete(x.query, name)
		default:
			return kindInvalid.errorf("unknown query parameter %.64q: this route takes %q", name, names)
		}
	}
	return nil
}

// boolean returns a query parameter that readQuery has checked, or false if it is absent.
func (x *exchange) boolean(name string) bool { return x.query.Get(name) == "true" }

// number returns a query parameter that readQuery has checked, or 0 if it is absent.
func (x *exchange) number(name string) int64 {
	n, _ := wholeNumber(name, x.query.Get(name))
	return n
}

// limit returns the size of a page, which the runtime checks. The cap only makes it fit any int.
func (x *exchange) limit() int { return int(min(x.number("limit"), math.MaxInt32)) }

// identityInQuery returns the tenant and the user that the query selects.
func (x *exchange) identityInQuery() legion.Identity {
	return legion.Identity{Tenant: x.query.Get("tenant"), User: x.query.Get("user")}
}

// labelsInQuery returns the labels that the query selects.
func (x *exchange) labelsInQuery() (map[string]string, error) {
	labels := map[string]string{}
	for _, pair := range x.query["label"] {
		name, value, isPair := strings.Cut(pair, "=")
		if !isPair {
			return nil, kindInvalid.errorf("the label %.100q has no value: write label=key=value", pair)
		}
		if _, isRepeated := labels[name]; isRepeated {
			return nil, kindInvalid.errorf("the query has the label %.100q more than once", name)
		}
		labels[name] = value
	}
	return labels, nil
}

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
	// async asks for an answer as soon as the message is stored.
	async bool
	// wait, unless zero, bounds the wait for a turn.
	wait time.Duration
}

// preferencesOf reads the Prefer header. It ignores what it does not understand, as the RFC requires.
func preferencesOf(r *http.Request) (p preferences) {
	for _, item := range headerList(r, "Prefer") {
		item, _, _ = strings.Cut(item, ";")
		name, value, _ := strings.Cut(item, "=")
		switch strings.ToLower(strings.TrimSpace(name)) {
		case "respond-async":
			p.async = true
		case "wait":
			const mostBits = 31 // So many seconds still fit a Duration.
			seconds, err := strconv.ParseUint(strings.Trim(value, `" `), 10, mostBits)
			if err == nil {
				// The least wait is a second, since even a turn that has ended takes time to read.
				p.wait = time.Duration(max(seconds, 1)) * time.Second
			}
		}
	}
	return p
}
