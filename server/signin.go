package server

import (
	"context"
	"crypto/rand"
	"net/http"
)

// NewSignInCode returns a code for a link that signs in to the dashboard: its address, and then
// #code=CODE. The page trades the code for [Options.Token], which works once, and only at this Server.
// So the link that a browser keeps in its history is of no use to anyone. A new code replaces the last.
func (s *Server) NewSignInCode() string {
	code := rand.Text()
	s.signInCode.Store(&code)
	return code
}

type signInRequest struct {
	Code string `json:"code"`
}

type signInAnswer struct {
	Token string `json:"token"`
}

func (s *Server) signInRoute() route {
	return withJSON(s.signIn, route{
		method:  "POST",
		path:    "/sign-in",
		action:  public,
		answers: []answer{{status: http.StatusOK}},
	})
}

func (s *Server) signIn(_ context.Context, _ *exchange, in signInRequest) (signInAnswer, error) {
	if !s.useSignInCode(in.Code) {
		return signInAnswer{}, kindForbidden.errorf("the link is wrong, or has been used: sign in with the token")
	}
	return signInAnswer{Token: s.options.Token}, nil
}

// useSignInCode reports whether given is the unused code, and if so uses it up.
// Of two requests that race with the right code, only one succeeds.
func (s *Server) useSignInCode(given string) bool {
	code := s.signInCode.Load()
	if code == nil || !matchesSecret(given, *code) {
		return false
	}
	return s.signInCode.CompareAndSwap(code, nil)
}
