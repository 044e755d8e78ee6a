package server_test

import (
	"encoding/base64"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/golang-jwt/jwt/v5"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/server"
)

const jwtSecret = "hunter2-hunter2-hunter2-hunter2-hunter2"

func withJWT() server.Options {
	return server.Options{JWT: &server.JWT{Secret: jwtSecret, TenantClaim: "org"}}
}

func tokenOf(who legion.Identity, lasts time.Duration) string {
	claims := jwt.MapClaims{"sub": who.User, "org": who.Tenant, "exp": time.Now().Add(lasts).Unix()}
	return must(jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(jwtSecret)))
}

func bearer(token string) []string { return []string{"Authorization", "Bearer " + token} }

func TestAJWTAloneClosesTheServerAndNamesItsUser(t *testing.T) {
	p := start(t, setup{options: withJWT()})
	tooLong := legion.Identity{Tenant: "acme", User: strings.Repeat("a", 257)}
	for _, token := range []string{"", jwtSecret, tokenOf(ann, -time.Second), tokenOf(tooLong, time.Hour)} {
		p.eachOperation(func(op string, got response) {
			if !among(op, publicOperations) {
				got.problem(401, "unauthenticated")
				equal(t, got.header.Get("WWW-Authenticate"), "Bearer")
			}
		}, bearer(token)...)
	}
	equal(t, p.store.posts.Load(), 0)
	equal(t, p.chat("echo", "c", "hi", bearer(tokenOf(ann, time.Hour))...).reply(200, legion.Idle).AgentID, "c")
	contains(t, p.stored(ann), "c~")
	p.get("/chat/c", bearer(tokenOf(bob, time.Hour))...).problem(404, "not-found")
}

func TestStreamsAndSocketsEndWithTheirToken(t *testing.T) {
	t.Parallel()
	p := start(t, setup{options: withJWT()})
	token := tokenOf(ann, 3*time.Second)
	stream := p.follow("/chat/c/events?wait=true", 0, bearer(token)...)
	protocol := "legion.bearer." + base64.RawURLEncoding.EncodeToString([]byte(token))
	socket := p.socket(&websocket.DialOptions{Subprotocols: []string{"legion", protocol}})
	stream.ends("unauthenticated")
	equal(t, socket.closed(), websocket.StatusPolicyViolation)
}

func TestWhileTheKeySetIsDownUsersGet503AndOperatorsAreServed(t *testing.T) {
	down := httptest.NewServer(http.NotFoundHandler())
	defer down.Close()
	p := start(t, setup{options: server.Options{Token: "all", JWT: &server.JWT{JWKSURL: down.URL}}})
	header := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"RS256","kid":"k"}`))
	p.get("/chat", bearer(header+".e30.AAAA")...).problem(503, "sign-in-unavailable")
	p.logs.Await(t, "could not be fetched")
	p.get("/chat", asOperator...).is(200)
}

func TestMistakesInWhoIsServed(t *testing.T) {
	identify := withUsers().Identify
	for says, options := range map[string]server.Options{
		"exactly one":       {JWT: &server.JWT{}},
		"at least 32":       {JWT: &server.JWT{Secret: "hunter2"}},
		"PEM":               {JWT: &server.JWT{Secret: "-----BEGIN PUBLIC KEY-----" + jwtSecret}},
		"use an https":      {JWT: &server.JWT{JWKSURL: "http://login.example/keys"}},
		"sign as any user":  {JWT: withJWT().JWT, ChatToken: jwtSecret},
		"set only one":      {JWT: withJWT().JWT, Identify: identify},
		"NoToken is set":    {Identify: identify, NoToken: true},
		"each one in full":  {Token: "t", CORSOrigins: []string{"*"}},
		"is not an origin":  {Token: "t", CORSOrigins: []string{"https://*.example"}},
		"write https://a.b": {Token: "t", CORSOrigins: []string{"https://A.b:443/"}},
		"only this machine": {NoToken: true, CORSOrigins: []string{"https://app.example"}},
	} {
		err := server.CheckListen("localhost:0", options)
		equal(t, errors.Is(err, legion.ErrInvalid), true)
		contains(t, err.Error(), says)
		equal(t, strings.Contains(err.Error(), "hunter2"), false)
	}
}
