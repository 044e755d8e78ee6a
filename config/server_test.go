package config_test

import (
	"strings"
	"testing"

	"github.com/legion-go/legion/config"
	"github.com/legion-go/legion/server"
)

func TestUsersAndOriginsAreRead(t *testing.T) {
	secret := strings.Repeat("s", 32)
	t.Setenv("JWT_SECRET", secret+"\n")
	got, err := load(t, `
tenants: {running_turns: 2}
server:
  jwt: {secret: "${JWT_SECRET}", issuer: us, audience: legion, tenant_claim: org}
  cors_origins: [https://app.example.com]
`, config.Options{}).Server()
	must(t, err)
	want := server.JWT{Secret: secret, Issuer: "us", Audience: "legion", TenantClaim: "org"}
	if *got.JWT != want || got.CORS.Origins[0] != "https://app.example.com" {
		t.Errorf("got %+v, %+v", got.JWT, got.CORS)
	}
}

func TestMistakesAboutUsersAndOrigins(t *testing.T) {
	t.Setenv("SHORT", "hunter2")
	t.Setenv("LONG", strings.Repeat("hunter2", 5))
	t.Setenv("EMPTY", "")
	const keys = "jwks_url: https://login.example/keys"
	for source, want := range map[string]string{
		`server: {jwt: {}}`:                                          "1: server.jwt: a JWT is verified with either",
		`server: {jwt: {secret: "${SHORT}"}}`:                        "1: server.jwt: the JWT's secret has 7 bytes",
		`server: {jwt: {secret: "${LONG}"}, token: "${LONG}"}`:       "1: server.jwt.secret: it is the same as a token",
		`server: {jwt: {` + keys + `, issuer: "${EMPTY}"}}`:          "1: server.jwt.issuer: ",
		`server: {jwt: {` + keys + `}, token: none}`:                 "1: server.token: it is none, so jwt",
		"tenants: {running_turns: 2}\nserver: {jwt: {" + keys + "}}": "2: server.jwt: it has no tenant_claim",
		`server: {cors_origins: ["*"]}`:                              `1: server.cors_origins: "*" is not an origin`,
		`server: {cors_origins: [https://a.example/]}`:               "1: server.cors_origins: no browser sends",
	} {
		t.Run(want, func(t *testing.T) {
			file, err := config.Load(write(t, source), config.Options{})
			if err == nil {
				_, err = file.Server()
			}
			wantMistakes(t, err, want)
		})
	}
}
