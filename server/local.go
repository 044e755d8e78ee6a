package server

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

// proxyHeader matches the headers in which proxies and tunnels tell where a request came from.
var proxyHeader = regexp.MustCompile(`(?i)forwarded|(-|client)ip$` +
	`|^(via|cdn-loop)$` +
	`|^(x-original|x-envoy|tailscale)-`)

// toolHeaderPrefix begins some header of every request of Legion's HTTP tools and webhooks.
const toolHeaderPrefix = "Legion-"

// checkLocal is all that guards a server with no token. It refuses other machines, whether they come
// directly or through a proxy, the pages of other sites in a browser, and the tools of agents.
func checkLocal(r *http.Request) error {
	const remedy = "a server without a token serves only this machine: use localhost, or set a token"
	local, isTCP := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if isTCP && !local.IP.IsLoopback() {
		return kindForeign.errorf("the request came over the network, and %s", remedy)
	}
	asked := url.URL{Host: r.Host}
	if !isLoopback(asked.Hostname()) {
		return kindForeign.errorf("the Host is %.100q, and %s", r.Host, remedy)
	}
	for _, origin := range r.Header.Values("Origin") {
		if u, err := url.Parse(origin); err != nil || !isLoopback(u.Hostname()) {
			return kindForeign.errorf("the Origin is %.100q, and %s", origin, remedy)
		}
	}
	for name := range r.Header {
		if proxyHeader.MatchString(name) {
			return kindForeign.errorf("the header %.100q comes from a proxy, and %s", name, remedy)
		}
		if strings.HasPrefix(name, toolHeaderPrefix) {
			return kindForeign.errorf("an agent's tool made this request, which a server without a token refuses")
		}
	}
	// An nginx that has only proxy_pass set adds no header, but speaks HTTP/1.0, as few clients do.
	if !r.ProtoAtLeast(1, 1) {
		return kindForeign.errorf("the request is HTTP/1.0, as from a proxy, and %s", remedy)
	}
	return nil
}

// isLoopback reports whether host is localhost or a loopback address.
// It asks no resolver, since a foreign name can be made to resolve to this machine.
func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && ip.IsLoopback())
}
