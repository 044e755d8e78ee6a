package server

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// CheckOrigin reports why a text cannot be among the CORSOrigins of these options.
func (o *Options) CheckOrigin(origin string) error {
	u, err := url.Parse(origin)
	if err != nil || u.Scheme == "" || u.Host == "" || strings.Contains(origin, "*") {
		return fmt.Errorf("%q is not an origin: list each one in full, as in https://app.example.com", origin)
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	if sent := strings.ToLower(u.Scheme + "://" + strings.TrimSuffix(u.Host, defaultPort)); sent != origin {
		return fmt.Errorf("no browser sends the origin %q: write %s", origin, sent)
	}
	if o.NoToken && !isLoopback(u.Hostname()) {
		return fmt.Errorf("a server without a token serves only this machine, and not %s: set a token", origin)
	}
	return nil
}

const (
	// exposedHeaders are those of the API's answers that a browser would otherwise keep from another site's page.
	exposedHeaders = "Location, Retry-After, Preference-Applied, WWW-Authenticate, Allow"
	// preflightSeconds is how long a browser may remember the answer to a preflight.
	preflightSeconds = "600"
)

// applyCORS lets the page of a listed origin read the answer, whatever that turns out to be.
// It answers a preflight itself, since a browser sends that with no credential.
func (x *exchange) applyCORS() (isAnswered bool, err error) {
	options := &x.s.options
	if len(options.CORSOrigins) == 0 {
		return false, nil
	}
	header := x.w.Header()
	header.Add("Vary", "Origin")
	origin := x.r.Header.Get("Origin")
	isPreflight := x.r.Method == http.MethodOptions && x.r.Header.Get("Access-Control-Request-Method") != ""
	if !slices.Contains(options.CORSOrigins, origin) {
		if isPreflight {
			err = kindForeign.errorf("the origin %.100q is not among the server's cors_origins", origin)
		}
		return false, err
	}
	header.Set("Access-Control-Allow-Origin", origin)
	if options.Identify != nil || options.Authorize != nil {
		header.Set("Access-Control-Allow-Credentials", "true")
	}
	if !isPreflight {
		header.Set("Access-Control-Expose-Headers", exposedHeaders)
		return false, nil
	}
	header.Set("Access-Control-Allow-Methods", "GET, HEAD, POST, DELETE")
	// Identify and Authorize may read any header, so the page may send whichever it asks for.
	header.Set("Access-Control-Allow-Headers", strings.Join(headerList(x.r, "Access-Control-Request-Headers"), ", "))
	header.Set("Access-Control-Max-Age", preflightSeconds)
	x.start(http.StatusNoContent, "")
	return true, nil
}
