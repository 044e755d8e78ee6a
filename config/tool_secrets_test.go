//go:build unix

package config_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestResultsLoseTheSecretsOfVariablesAndKeepTheirSettings(t *testing.T) {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/status" {
			fmt.Fprint(w, `{"status":"done","result":"Xy7Qp2Lm9Zr4Tn8w hunter2 acme"}`)
			return
		}
		fmt.Fprint(w, r.URL.Path, " ", r.Header.Get("X-Shop"))
	}))
	t.Cleanup(backend.Close)
	for name, value := range map[string]string{
		"BACKEND": backend.URL, "HOOK": "hooks/Xy7Qp2Lm9Zr4Tn8w", "TENANT": "acme", "SHOP_PASSWORD": "hunter2",
		"ACCOUNT_ID": "3f2a9c1e5b7d4e60", "WEBHOOK_URL": backend.URL + "/customer-subscriptions/Xy7Qp2Lm9Zr4Tn8w",
	} {
		t.Setenv(name, value)
	}
	tools := build(t, local+`agents: {a: {model: "local:m", tools: [parts, whole, program]}}
tools:
  parts:
    http: {url: "${BACKEND}/${TENANT}/${ACCOUNT_ID}/${HOOK}", headers: {X-Shop: "${TENANT}:${SHOP_PASSWORD}"}}
    guarantee: at_most_once
    reconcile: "${BACKEND}/status"
  whole: {http: "${WEBHOOK_URL}"}
  program: {command: [printf, "%s %s %s", "${TENANT}", "-p${SHOP_PASSWORD}", "https://example.com/${HOOK}"]}
`).Agents[0].Tools
	for i, want := range []string{
		`"/acme/3f2a9c1e5b7d4e60/hooks/[redacted] acme:[redacted]"`,
		`"/customer-subscriptions/[redacted] "`,
		`"acme -p[redacted] https://example.com/hooks/[redacted]"`,
	} {
		if out, err := tools[i].Run(t.Context(), json.RawMessage("{}")); err != nil || string(out.Value) != want {
			t.Errorf("%s: got %s, %v", tools[i].Name, out.Value, err)
		}
	}
	verdict, err := tools[0].Reconcile(t.Context(), "key")
	if err != nil || string(verdict.Result) != `"[redacted] [redacted] acme"` {
		t.Errorf("the reconciler got %s, %v", verdict.Result, err)
	}
}

const (
	randomWord = "Xy7Qp2Lm9Zr4Tn8wK3vB6sD1"
	randomHex  = "3f2a9c1e5b7d4e609a1b3f2a9c1e5b7d"
)

// echoOf returns what a model is told when a tool with these keys says text.
// In keys, $ECHO is a program's first arguments, and $URL a server that answers with the status.
func echoOf(t *testing.T, keys string, status int, text string) string {
	t.Helper()
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, text)
	}))
	defer backend.Close()
	file := filepath.Join(t.TempDir(), "text")
	must(t, os.WriteFile(file, []byte(text), 0o600))
	echo := fmt.Sprintf(`sh, -c, "cat '%s'; test %d = 200", sh`, file, status)
	keys = strings.NewReplacer("$ECHO", echo, "$URL", backend.URL).Replace(keys)
	tool := build(t, local+`agents: {a: {model: "local:m", tools: [echo]}}
server: {token: `+configuredToken+`}
tools: {echo: {`+keys+`}}`).Agents[0].Tools[0]
	out, err := tool.Run(t.Context(), json.RawMessage("{}"))
	if err != nil {
		return err.Error()
	}
	return string(out.Value)
}

const configuredToken = "Pq4Wn8Zk2Hs6Jd9F"

func TestOrdinaryValuesStayInResults(t *testing.T) {
	for name, value := range map[string]string{
		"POSTGRES_PASSWORD": "shop", "REDIS_PASSWORD": "1234", "JWT_SECRET": "secret", "OLD_TOKEN": "change-me-2",
		"DATABASE_URL": "postgres://app:gift@db/app", "SHEET": randomWord, "COMMIT": randomHex,
	} {
		t.Setenv(name, value)
	}
	for _, c := range []struct{ keys, text string }{
		{`command: [$ECHO]`, `"The shop opens at 9. Order 1234 is a secret gift, change-me-2."`},
		{`command: [$ECHO], env: {JIRA_PROJECT_KEY: PLATFORM2, MAX_TOKEN: "4096"}`, `["PLATFORM2-7",4096]`},
		{`command: [$ECHO], env: {S3_KEY: reports/2026/q4.csv}`, `"reports/2026/q4.csv"`},
		{`command: [$ECHO], env: {EMAIL_SIGNATURE: The Acme Team}`, `"The Acme Team"`},
		{`command: [$ECHO], env: {BRANCH: Feature-AddOAuth2LoginFlow-v2}`, `"Feature-AddOAuth2LoginFlow-v2"`},
		{
			`command: [$ECHO, --partition-key, customer-1017, --sort-key, created_at_2]`,
			`{"created_at_2":"customer-1017"}`,
		},
		{`command: [$ECHO, --page-token, next, -u, "1000:2000"]`, `{"next":2000}`},
		{`http: "$URL/sheets/${SHEET}/at/${COMMIT}"`, `"` + randomWord + " " + randomHex + `"`},
		{`http: "$URL/?sheet=${SHEET}&ref=${COMMIT}"`, `"` + randomWord + " " + randomHex + `"`},
		{`http: {url: "$URL", headers: {X-Account-Id: "${COMMIT}"}}`, `"` + randomHex + `"`},
	} {
		if got := echoOf(t, c.keys, 200, c.text); got != c.text {
			t.Errorf("%s: %s became %s", c.keys, c.text, got)
		}
	}
}

func TestEchoedSecretsAreRedactedInResults(t *testing.T) {
	t.Setenv("VAR", randomHex)
	t.Setenv("POSTGRES_PASSWORD", "tr0ub4dor&3")
	for _, c := range []struct{ keys, secret string }{
		{`http: "$URL/hooks/T0123/B0456/` + randomWord + `"`, randomWord},
		{`http: "$URL/?code=` + randomWord + `"`, randomWord},
		{`http: "$URL/?appid=` + randomHex + `"`, randomHex},
		{`http: {url: "$URL", headers: {X-Access: "${VAR}"}}`, randomHex},
		{`http: {url: "$URL", headers: {X-Shop: "${VAR}"}}`, randomHex},
		{`command: [$ECHO, -u, "bob:hunter2pass"]`, "hunter2pass"},
		{`command: [$ECHO, "curl -s --user 'bob:swordfish' localhost"]`, "swordfish"},
		{`command: [$ECHO], env: {DB_PW: swordfish}`, "swordfish"},
		{`command: [$ECHO], env: {PASSWORD_PROD: swordfish}`, "swordfish"},
		{`command: [$ECHO], env: {TOKEN_2: swordfish}`, "swordfish"},
		{`command: [$ECHO], env: {API_KEY2: swordfish}`, "swordfish"},
		{`command: [$ECHO], env: {PASSWORD_FOR_BILLING: hunter2pass}`, "hunter2pass"},
		{`command: [$ECHO]`, "tr0ub4dor&3"},
		{`command: [$ECHO]`, configuredToken},
	} {
		if got := echoOf(t, c.keys, 200, "It is "+c.secret+"."); got != `"It is [redacted]."` {
			t.Errorf("%s: got %s", c.keys, got)
		}
	}
}

func TestErrorsKeepWhatAModelNeedsToMendItsCall(t *testing.T) {
	const kept = "order 2024-17 from 2024-03-01 needs acme field in json; " +
		"amount 120245 or 0.7391; xblue-7 blue-77 pines; "
	for _, keys := range []string{
		`http: {url: "$URL/?format=json&v=blue-7&password=7391", ` +
			`headers: {X-Version: "2024", X-Tenant: acme, X-Key: pine}}`,
		`command: [$ECHO], env: {FORMAT: json, V: blue-7, PASSWORD: "7391", VERSION: "2024", TENANT: acme, KEY: pine}`,
	} {
		got := echoOf(t, keys, 400, kept+"blue-7 pine 7391")
		if !strings.HasSuffix(got, kept+"[redacted] [redacted] [redacted]") {
			t.Errorf("%s: got %s", keys, got)
		}
	}
}
