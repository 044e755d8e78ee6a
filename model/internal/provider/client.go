package provider

import (
	"net/http"
	"sync"
)

// standardTransport is [http.DefaultTransport] as it was before the program could replace it.
var standardTransport, _ = http.DefaultTransport.(*http.Transport)

// keepsConnections is a copy of the standard transport that keeps as many connections as were in use at once.
// The standard one keeps two for each host, so most requests of a busy process would open their own.
var keepsConnections = sync.OnceValue(func() *http.Transport {
	const mostIdle = 10_000
	transport := standardTransport.Clone()
	transport.MaxIdleConns = mostIdle
	transport.MaxIdleConnsPerHost = mostIdle
	return transport
})

// defaultClient returns [http.DefaultClient], with a transport that keeps its connections.
func defaultClient() *http.Client {
	client := *http.DefaultClient
	if client.Transport == nil {
		client.Transport = defaultTransport{}
	}
	return &client
}

// defaultTransport leaves requests to a transport that the program has made the default, as for tracing or in a test.
type defaultTransport struct{}

func (defaultTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if http.DefaultTransport != standardTransport {
		return http.DefaultTransport.RoundTrip(req)
	}
	return keepsConnections().RoundTrip(req)
}
