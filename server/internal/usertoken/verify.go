// Package usertoken verifies the JSON Web Tokens that say who a user is.
package usertoken

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/legion-go/legion/agent"
)

// Settings are those that package server describes, as its type JWT.
type Settings struct {
	Secret      string
	JWKSURL     string
	Issuer      string
	Audience    string
	TenantClaim string
}

// leastSecretBytes is the size of the hash of HS256, which RFC 7518 requires of its key.
const leastSecretBytes = 32

// Validate reports what is wrong with the settings, and never quotes the secret.
func (s Settings) Validate() error {
	switch {
	case (s.Secret == "") == (s.JWKSURL == ""):
		return errors.New("a JWT is verified with either a secret or the URL of a key set: give exactly one")
	case s.JWKSURL != "":
		return checkKeySetURL(s.JWKSURL)
	case len(s.Secret) < leastSecretBytes:
		return fmt.Errorf("the JWT's secret has %d bytes, and could be guessed from any token: "+
			"use at least %d random ones, as from `openssl rand -base64 32`", len(s.Secret), leastSecretBytes)
	case strings.Contains(s.Secret, "-----BEGIN"):
		return errors.New("the JWT's secret is a PEM key, and anyone who has a public key could sign with it: " +
			"give the URL of a key set in its place")
	default:
		return nil
	}
}

// The algorithms go with the kind of key, so a token cannot choose to have a public key taken for a secret.
var (
	secretAlgorithms = []string{"HS256", "HS384", "HS512"}
	keySetAlgorithms = []string{
		"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA",
	}
)

// clockSkew is how far the issuer's clock may be ahead, so that a token which was just made is taken.
const clockSkew = time.Minute

// Verifier verifies tokens, from any number of goroutines. It has no goroutine of its own.
type Verifier struct {
	settings Settings
	parser   *jwt.Parser
	// keys is nil if there is a secret.
	keys *keySet
}

// NewVerifier takes settings that are valid. It fetches nothing until a token needs it.
func NewVerifier(s Settings, log *slog.Logger) *Verifier {
	v := &Verifier{settings: s}
	algorithms := secretAlgorithms
	if s.JWKSURL != "" {
		algorithms = keySetAlgorithms
		v.keys = newKeySet(s.JWKSURL, log)
	}
	options := []jwt.ParserOption{
		jwt.WithValidMethods(algorithms),
		jwt.WithExpirationRequired(),
		jwt.WithLeeway(clockSkew),
		jwt.WithIssuer(s.Issuer),
	}
	if s.Audience != "" {
		options = append(options, jwt.WithAudience(s.Audience))
	}
	v.parser = jwt.NewParser(options...)
	return v
}

// Holder is whom a token names, and until when.
type Holder struct {
	Identity agent.Identity
	Expires  time.Time
}

var (
	// ErrNotJWT means that the text is not in the form of a token.
	ErrNotJWT = jwt.ErrTokenMalformed
	// ErrNoKeys means that the token may be good, but the key set that would show it cannot be fetched.
	ErrNoKeys = errors.New("the key set cannot be fetched")
)

// Verify returns the holder of a token. Its errors may be shown to whoever sent the token.
func (v *Verifier) Verify(ctx context.Context, token string) (Holder, error) {
	claims := jwt.MapClaims{}
	parsed, err := v.parser.ParseWithClaims(token, claims, func(t *jwt.Token) (any, error) {
		if v.keys == nil {
			return []byte(v.settings.Secret), nil
		}
		return v.keys.keyFor(ctx, t)
	})
	if err != nil {
		return Holder{}, err
	}
	if _, hasExtension := parsed.Header["crit"]; hasExtension {
		return Holder{}, errors.New("its header requires an extension that this server lacks")
	}
	return v.holderOf(claims)
}

// holderOf reads the claims of a token that the parser has taken.
func (v *Verifier) holderOf(claims jwt.MapClaims) (holder Holder, err error) {
	// The parser gives the expiry the same leeway as the start. It gets none here, since streams end with it.
	expires, err := claims.GetExpirationTime()
	if err != nil || expires == nil || !expires.After(time.Now()) {
		return Holder{}, jwt.ErrTokenExpired
	}
	holder.Expires = expires.Time
	if audience := claims["aud"]; audience != nil && v.settings.Audience == "" {
		return Holder{}, errors.New("it is for an audience, and the server has none: set the server's jwt.audience")
	}
	if holder.Identity.User, err = textClaim(claims, "sub"); err != nil {
		return Holder{}, err
	}
	if v.settings.TenantClaim != "" {
		holder.Identity.Tenant, err = textClaim(claims, v.settings.TenantClaim)
	}
	return holder, err
}

func textClaim(claims jwt.MapClaims, name string) (string, error) {
	value, _ := claims[name].(string)
	// JSON is read with U+FFFD in place of whatever is not Unicode, so two names could become one.
	if value == "" || strings.ContainsRune(value, '\uFFFD') {
		return "", fmt.Errorf("its claim %q is missing, empty or not text", name)
	}
	return value, nil
}
