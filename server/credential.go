package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/server/internal/usertoken"
)

// ErrUnauthenticated, from [Options.Authorize], refuses a request with 401 in place of 403.
var ErrUnauthenticated = errors.New("not signed in")

// credential is what a request has shown of who makes it.
type credential struct {
	role Role
	// who is set for [RoleUser].
	who legion.Identity
	// expires is zero unless the credential is known to end.
	expires time.Time
}

var errNoCredential = kindUnauthenticated.errorf("send a valid token in the header Authorization: Bearer TOKEN")

// readCredential finds out who is calling. It needs nothing from the request but its headers.
func (x *exchange) readCredential(action Action) (credential, error) {
	options := &x.s.options
	if options.NoToken {
		return credential{role: RoleOperator}, checkLocal(x.r)
	}
	switch token := bearerToken(x.r); {
	case action == public:
		return credential{}, nil
	case matchesSecret(token, options.Token):
		return credential{role: RoleOperator}, nil
	case matchesSecret(token, options.ChatToken):
		return credential{role: RoleChat}, nil
	case options.JWT != nil:
		return x.verifyUserToken(token, action)
	case options.Identify != nil:
		return x.askWhoCalls(action)
	case options.Authorize != nil:
		return credential{role: RoleUnknown}, x.checkSameSite(action)
	default:
		return credential{}, errNoCredential
	}
}

// verifyUserToken returns the user whom a JWT names.
func (x *exchange) verifyUserToken(token string, action Action) (credential, error) {
	holder, err := x.s.userTokens.Verify(x.r.Context(), token)
	if err == nil {
		err = x.s.rt.As(holder.Identity).Validate()
	}
	switch {
	case errors.Is(err, usertoken.ErrNotJWT):
		return credential{}, errNoCredential
	case errors.Is(err, usertoken.ErrNoKeys):
		return credential{}, kindSignInDown.errorf("the keys that verify tokens cannot be fetched: try again")
	case err != nil:
		return credential{}, kindUnauthenticated.errorf("the token is refused: %.300v", err)
	}
	return credential{role: RoleUser, who: holder.Identity, expires: holder.Expires}, x.checkSameSite(action)
}

// askWhoCalls returns the user whom [Options.Identify] names.
func (x *exchange) askWhoCalls(action Action) (credential, error) {
	if err := x.checkSameSite(action); err != nil {
		return credential{}, err
	}
	who, err := x.s.options.Identify(x.r)
	if err == nil {
		err = x.s.rt.As(who).Validate()
	}
	if err == nil {
		return credential{role: RoleUser, who: who}, nil
	}
	x.s.log.Debug("Identify named no user", append(x.logFields(), "error", err)...)
	if errors.Is(err, legion.ErrUnavailable) {
		return credential{}, kindSignInDown.errorf("the application cannot tell now who is signed in: try again")
	}
	return credential{}, errSignIn
}

var errSignIn = kindUnauthenticated.errorf("sign in first")

// matchesSecret reports whether given is the secret, which must not be empty. It compares
// digests, so that the time it takes tells nothing of the secret, not even its length.
func matchesSecret(given, secret string) bool {
	givenSum := sha256.Sum256([]byte(given))
	secretSum := sha256.Sum256([]byte(secret))
	return subtle.ConstantTimeCompare(givenSum[:], secretSum[:]) == 1 && secret != ""
}

// tokenProtocol begins the WebSocket subprotocol in which a browser sends its token,
// since a browser's WebSocket can set no other header.
const tokenProtocol = "legion.bearer."

// bearerToken returns the token that a request carries, or "".
func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	for _, protocol := range headerList(r, "Sec-WebSocket-Protocol") {
		if encoded, ok := strings.CutPrefix(protocol, tokenProtocol); ok {
			if token, err := base64.RawURLEncoding.DecodeString(encoded); err == nil {
				return string(token)
			}
		}
	}
	return ""
}

// checkSameSite keeps another site's page from acting with a user's cookies.
func (x *exchange) checkSameSite(action Action) error {
	r := *x.r
	if action == Connect || r.Header.Get("Upgrade") != "" {
		// A handshake is a GET, but browsers let any page read what follows it.
		r.Method = http.MethodPost
	}
	if x.s.origins.Check(&r) != nil {
		return kindForeign.errorf("a page of another site made this request: " +
			"add its origin to the server's cors_origins (in Go, CORSOrigins or TrustedOrigins)")
	}
	return nil
}
