package providertest

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
)

func (s Suite[O]) keys(t *testing.T) {
	url, received := Serve(t, s.whole())
	t.Setenv(s.URLVariable, url)
	t.Setenv(s.KeyVariable, "from-env\n")
	for _, name := range []string{"ANTHROPIC_AUTH_TOKEN", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID"} {
		t.Setenv(name, "from-env")
	}
	for _, c := range []struct {
		options []O
		want    string
	}{
		{nil, "from-env"},
		{[]O{s.APIKey("given")}, "given"},
		{[]O{s.APIKey("none")}, ""},
		{[]O{s.BaseURL(url)}, ""},
		{[]O{s.BaseURL(url), s.APIKey("")}, ""},
		{[]O{s.BaseURL(url), s.APIKey("given")}, "given"},
	} {
		Generate(t, s.Model("m", c.options...), Hello)
		header := (<-received).Header
		if got := strings.TrimPrefix(header.Get(s.KeyHeader), "Bearer "); got != c.want {
			t.Errorf("sent key %q, want %q", got, c.want)
		}
		header.Del(s.KeyHeader)
		if strings.Contains(fmt.Sprint(header), "from-env") {
			t.Errorf("sent %v", header)
		}
	}
}

func (s Suite[O]) secrets(t *testing.T) {
	echo := func(r *http.Request) string {
		_, password, _ := r.BasicAuth()
		return fmt.Sprintf(`{"type":"error","error":{"message":%q}}`,
			fmt.Sprint("echo ", r.URL, r.Header, password, r.FormValue("sig")))
	}
	for name, handler := range map[string]http.HandlerFunc{
		"status":  func(w http.ResponseWriter, r *http.Request) { respond(http.StatusUnauthorized, echo(r))(w, r) },
		"event":   func(w http.ResponseWriter, r *http.Request) { Stream(s.Error(echo(r)))(w, r) },
		"hang-up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		url, _ := Serve(t, handler)
		url = strings.Replace(url, "//", "//me:SECRET-1@", 1) + "?sig=SECRET%2F2"
		for _, key := range []string{"SECRET-3", "none"} {
			var err error = Failure(t,
				s.Model("m", s.BaseURL(url), s.APIKey(key), s.Header("X-Token", "Token SECRET-4")))
			for ; err != nil; err = errors.Unwrap(err) {
				if text := err.Error(); strings.Contains(text, "SECRET") || strings.Contains(text, "bWU6U0VDUkVULTE") {
					t.Errorf("%s: %s", name, text)
				}
			}
		}
	}
}

func (s Suite[O]) request(t *testing.T) {
	url, received := Serve(t, s.whole())
	Generate(t, s.Model("m", s.BaseURL(url+"/prefix/?api-version=1"), s.Header("x-team", "blue"),
		s.MaxTokens(70), s.Temperature(0), s.BodyField("a.b", map[string]bool{"c": true})), Hello)
	r := <-received
	want := "/prefix" + s.Path + "?api-version=1" + s.Query
	if r.RequestURI != want || "http://"+r.Host != url || r.Header.Get("X-Team") != "blue" {
		t.Errorf("got %s%s with %v, want %s", r.Host, r.RequestURI, r.Header, want)
	}
	EqualJSON(t, r.Field("a.b"), `{"c":true}`)
	for name, want := range s.Fields {
		EqualJSON(t, r.Field(name), want)
	}
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (s Suite[O]) validate(t *testing.T) {
	url, _ := Serve(t, s.whole())
	t.Setenv(s.URLVariable, url)
	t.Setenv(s.KeyVariable, "")
	offline := s.HTTPClient(&http.Client{Transport: transportFunc(func(*http.Request) (*http.Response, error) {
		return nil, errors.New("offline")
	})})
	if err := Validate(s.Model("m")); err != nil {
		t.Errorf("a custom host needs no key: %v", err)
	}
	wantContains(t, Failure(t, s.Model("m", offline)), "offline")
	wantContains(t, Validate(s.Model("")), "name is empty")
	for _, c := range []struct {
		option O
		says   string
	}{
		{s.BaseURL(""), "URL is not valid"},
		{s.BaseURL("127.0.0.1:1/v1"), "URL is not valid"},
		{s.BaseURL("http://me:SECRET@127.0.0.1:port"), "URL is not valid"},
		{s.APIKey("SECRET\nSECRET"), "control character"},
		{s.Header("X-Token: SECRET", ""), "header name"},
		{s.MaxTokens(0), "MaxTokens"},
		{s.Temperature(math.NaN()), "Temperature"},
		{s.StallTimeout(-1), "StallTimeout"},
		{s.MaxReplyBytes(0), "MaxReplyBytes"},
		{s.BodyField("stream", false), `"stream" cannot be set`},
		{s.BodyField("x", make(chan int)), "not JSON"},
	} {
		model := s.Model("m", offline, c.option)
		wantContains(t, Validate(model), c.says)
		if err := Failure(t, model); err.Retryable || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("got %+v", *err)
		}
	}
	t.Setenv(s.URLVariable, "") // only validated: no request is made
	wantContains(t, Validate(s.Model("m", offline)), "set "+s.KeyVariable)
}
