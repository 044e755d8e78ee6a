package usertoken

import (
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"

	"github.com/legion-go/legion/agent"
)

var (
	secret = []byte(strings.Repeat("s", leastSecretBytes))
	quiet  = slog.New(slog.DiscardHandler)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sign returns a good token for ann of acme, with some claims changed. A nil value removes one.
func sign(method jwt.SigningMethod, key any, keyID string, changes jwt.MapClaims) string {
	claims := jwt.MapClaims{"sub": "ann", "org": "acme", "exp": time.Now().Add(24 * time.Hour).Unix()}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	token := jwt.NewWithClaims(method, claims)
	if keyID != "" {
		token.Header["kid"] = keyID
	}
	return must(token.SignedString(key))
}

// expect checks that a token is refused in words that include says or, if that is empty, that it is taken.
func expect(t *testing.T, v *Verifier, token, says string) {
	t.Helper()
	holder, err := v.Verify(t.Context(), token)
	if says == "" && (err != nil || holder.Identity != agent.Identity{Tenant: "acme", User: "ann"}) {
		t.Errorf("got %+v, %v", holder, err)
	}
	if says != "" && (err == nil || !strings.Contains(err.Error(), says)) {
		t.Errorf("got %+v, %v, want %q", holder, err, says)
	}
}

func TestClaims(t *testing.T) {
	plain := NewVerifier(Settings{Secret: string(secret), TenantClaim: "org"}, quiet)
	strict := NewVerifier(Settings{Secret: string(secret), TenantClaim: "org", Issuer: "us", Audience: "legion"}, quiet)
	now := time.Now().Unix()
	for _, c := range []struct {
		v       *Verifier
		changes jwt.MapClaims
		says    string
	}{
		{plain, nil, ""},
		{plain, jwt.MapClaims{"iss": "anyone", "nbf": now + 30}, ""},
		{plain, jwt.MapClaims{"nbf": now + 600}, "not valid yet"},
		{plain, jwt.MapClaims{"exp": nil}, "exp claim is required"},
		{plain, jwt.MapClaims{"exp": now - 1}, "expired"},
		{plain, jwt.MapClaims{"exp": "never"}, "exp is invalid"},
		{plain, jwt.MapClaims{"sub": nil}, `"sub" is missing`},
		{plain, jwt.MapClaims{"sub": 42}, `"sub" is missing`},
		{plain, jwt.MapClaims{"sub": json.RawMessage(`"ann\ud800"`)}, "not text"},
		{plain, jwt.MapClaims{"org": nil}, `"org" is missing`},
		{plain, jwt.MapClaims{"org": ""}, `"org" is missing`},
		{plain, jwt.MapClaims{"org": []string{"acme"}}, `"org" is missing`},
		{plain, jwt.MapClaims{"aud": "billing"}, "set the server's jwt.audience"},
		{strict, jwt.MapClaims{"iss": "us", "aud": []string{"billing", "legion"}}, ""},
		{strict, jwt.MapClaims{"iss": "us", "aud": "billing"}, "invalid audience"},
		{strict, jwt.MapClaims{"iss": "us"}, "aud claim is required"},
		{strict, jwt.MapClaims{"iss": "them", "aud": "legion"}, "invalid issuer"},
		{strict, jwt.MapClaims{"aud": "legion"}, "iss claim is required"},
	} {
		expect(t, c.v, sign(jwt.SigningMethodHS256, secret, "", c.changes), c.says)
	}
	expect(t, plain, sign(jwt.SigningMethodHS512, secret, "", nil), "")
	expect(t, plain, sign(jwt.SigningMethodHS256, []byte("another"), "", nil), "signature is invalid")
	expect(t, plain, sign(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "", nil), "none is invalid")
	extended := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{"sub": "ann", "org": "acme", "exp": now + 600})
	extended.Header["crit"] = []string{"x"}
	expect(t, plain, must(extended.SignedString(secret)), "extension")
}

// issuer serves a key set with no network.
type issuer struct {
	keys    jwkset.Storage
	fetches atomic.Int64
	// fault, if set, answers in place of the key set.
	fault http.HandlerFunc
}

func (i *issuer) RoundTrip(r *http.Request) (*http.Response, error) {
	i.fetches.Add(1)
	w := httptest.NewRecorder()
	if i.fault != nil {
		i.fault(w, r)
	} else {
		must(w.Write(must(i.keys.JSONPrivate(r.Context()))))
	}
	return w.Result(), r.Context().Err()
}

func (i *issuer) publish(id string, key any, use jwkset.USE) {
	options := jwkset.JWKOptions{Metadata: jwkset.JWKMetadataOptions{KID: id, USE: use}}
	options.Marshal.Private = true
	must(0, i.keys.KeyWrite(context.Background(), must(jwkset.NewJWKFromKey(key, options))))
}

// newKey publishes a key, and returns a token that it has signed.
func (i *issuer) newKey(id string) string {
	public, private, _ := ed25519.GenerateKey(nil)
	i.publish(id, public, jwkset.UseSig)
	return sign(jwt.SigningMethodEdDSA, private, id, nil)
}

func (i *issuer) expectFetches(t *testing.T, want int64) {
	t.Helper()
	if got := i.fetches.Load(); got != want {
		t.Errorf("the key set was fetched %d times, want %d", got, want)
	}
}

func newIssuer() (*issuer, *Verifier) {
	i := &issuer{keys: jwkset.NewMemoryStorage()}
	v := NewVerifier(Settings{JWKSURL: "https://login.example/keys", TenantClaim: "org"}, quiet)
	v.keys.client.Transport = i
	return i, v
}

func TestAKeySetVerifiesOnlyWithItsPublicSigningKeys(t *testing.T) {
	i, v := newIssuer()
	rsaKey := must(rsa.GenerateKey(rand.Reader, 2048))
	ecKey := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	i.publish("rsa", &rsaKey.PublicKey, "")
	i.publish("ec", &ecKey.PublicKey, jwkset.UseSig)
	i.publish("enc", &ecKey.PublicKey, jwkset.UseEnc)
	i.publish("shared", secret, jwkset.UseSig)
	expect(t, v, "no token", "malformed")
	i.expectFetches(t, 0)
	expect(t, v, sign(jwt.SigningMethodRS256, rsaKey, "rsa", nil), "")
	expect(t, v, sign(jwt.SigningMethodPS256, rsaKey, "", nil), "")
	expect(t, v, sign(jwt.SigningMethodES256, ecKey, "ec", nil), "")
	expect(t, v, sign(jwt.SigningMethodES256, ecKey, "rsa", nil), "invalid")
	expect(t, v, sign(jwt.SigningMethodES256, ecKey, "enc", nil), `"use"`)
	expect(t, v, sign(jwt.SigningMethodHS256, secret, "shared", nil), "HS256 is invalid")
	publicAsSecret := x509.MarshalPKCS1PublicKey(&rsaKey.PublicKey)
	expect(t, v, sign(jwt.SigningMethodHS256, publicAsSecret, "rsa", nil), "HS256 is invalid")
}

func TestKeysAreRotatedAndUnknownOnesCauseFewFetches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i, v := newIssuer()
		old := i.newKey("old")
		expect(t, v, old, "")
		rotated := i.newKey("new")
		for range 100 {
			expect(t, v, rotated, "does not have its key")
		}
		i.expectFetches(t, 1)
		time.Sleep(fetchGap)
		expect(t, v, rotated, "")

		must(i.keys.KeyDelete(t.Context(), "old"))
		time.Sleep(freshFor)
		expect(t, v, old, "does not have its key")
		expect(t, v, rotated, "")
		i.expectFetches(t, 3)
	})
}

func TestAKeySetThatIsDown(t *testing.T) {
	for name, fault := range map[string]http.HandlerFunc{
		"an error":         http.NotFound,
		"no answer":        func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"another document": func(w http.ResponseWriter, _ *http.Request) { must(w.Write([]byte(`{"issuer":"x"}`))) },
		"a plain redirect": http.RedirectHandler("http://login.example/keys", http.StatusFound).ServeHTTP,
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				i, v := newIssuer()
				token := i.newKey("k")
				i.fault = fault
				var crowd sync.WaitGroup
				for range 50 {
					crowd.Go(func() { expect(t, v, token, ErrNoKeys.Error()) })
				}
				crowd.Wait()
				i.expectFetches(t, 1)

				i.fault = nil
				time.Sleep(fetchGap)
				expect(t, v, token, "")

				i.fault = fault
				time.Sleep(freshFor)
				expect(t, v, token, "")
				expect(t, v, i.newKey("newer"), ErrNoKeys.Error())
				time.Sleep(usableFor)
				if _, err := v.Verify(t.Context(), token); !errors.Is(err, ErrNoKeys) {
					t.Errorf("keys that were not seen for an hour: got %v", err)
				}
			})
		})
	}
}
