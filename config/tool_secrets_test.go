//go:build unix

package config_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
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
		"ACCOUNT_ID": "3f2a9c1e5b7d4e60", "WHOLE_URL": backend.URL + "/customer-subscriptions/Xy7Qp2Lm9Zr4Tn8w",
	} {
		t.Setenv(name, value)
	}
	tools := build(t, local+`agents: {a: {model: "local:m", tools: [parts, whole, program]}}
tools:
  parts:
    http: {url: "${BACKEND}/${TENANT}/${ACCOUNT_ID}/${HOOK}", headers: {X-Shop: "${TENANT}:${SHOP_PASSWORD}"}}
    guarantee: at_most_once
    reconcile: "${BACKEND}/status"
  whole: {http: "${WHOLE_URL}"}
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
