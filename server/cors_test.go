package server_test

import (
	"testing"
	"time"
)

const appOrigin = "https://app.example"

func TestThePageOfAListedOriginReadsEveryAnswer(t *testing.T) {
	options := withJWT()
	options.CORSOrigins = []string{appOrigin}
	p := start(t, setup{options: options})
	asAnn := append(bearer(tokenOf(ann, time.Hour)), "Origin", appOrigin)
	answers := []response{
		p.chat("echo", "c", "hi", asAnn...).is(200),
		p.do("HEAD", "/chat/c/events", "", asAnn...).is(200),
		p.get("/chat/c", "Origin", appOrigin).is(401),
		p.get("/nothing", asAnn...).is(404),
	}
	for _, got := range answers {
		equal(t, got.header.Get("Access-Control-Allow-Origin"), appOrigin)
		equal(t, got.header.Get("Access-Control-Allow-Credentials"), "")
		equal(t, got.header.Get("Vary"), "Origin")
		contains(t, got.header.Get("Access-Control-Expose-Headers"), "Location, Retry-After")
	}
	p.socketAs(asAnn).subscribe("c", 0)

	preflight := p.request("OPTIONS", "/chat", "", "Origin", appOrigin,
		"Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", "authorization,idempotency-key")
	allowed := must(p.client.Do(preflight)) //nolint:bodyclose // The next line does.
	defer allowed.Body.Close()
	equal(t, allowed.StatusCode, 204)
	equal(t, allowed.Header.Get("Access-Control-Allow-Origin"), appOrigin)
	equal(t, allowed.Header.Get("Access-Control-Allow-Headers"), "authorization, idempotency-key")
	contains(t, allowed.Header.Get("Access-Control-Allow-Methods"), "POST")
}

func TestNoOtherPageActsWithAUsersCookies(t *testing.T) {
	options := withUsers()
	options.CORSOrigins = []string{appOrigin}
	options.TrustedOrigins = []string{"https://proxied.example"}
	p := start(t, setup{options: options})
	from := func(origin string) []string { return append(asUser(ann), "Origin", origin) }
	for _, origin := range []string{"https://evil.example", "https://app.example.evil.example", "null"} {
		p.chat("echo", "c", "hi", from(origin)...).problem(403, "foreign-origin")
		p.post("/chat/c/cancel", "", from(origin)...).problem(403, "foreign-origin")
		p.get("/ws", from(origin)...).problem(403, "foreign-origin")
		p.do("OPTIONS", "/chat", "", "Origin", origin, "Access-Control-Request-Method", "POST").is(403)
		equal(t, p.get("/chat", from(origin)...).header.Get("Access-Control-Allow-Origin"), "")
	}
	equal(t, p.store.posts.Load(), 0)
	listed := p.chat("echo", "c", "hi", from(appOrigin)...).is(200)
	equal(t, listed.header.Get("Access-Control-Allow-Credentials"), "true")
	trusted := p.chat("echo", "c", "hi", from("https://proxied.example")...).is(200)
	equal(t, trusted.header.Get("Access-Control-Allow-Origin"), "")
}
