package usertoken

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/sync/semaphore"
)

const (
	// freshFor is how long keys are used without asking again, and so how long a withdrawn one may still be taken.
	freshFor = 5 * time.Minute
	// usableFor is how long they are used while they cannot be fetched again.
	usableFor = time.Hour
	// fetchGap is the least time between fetches, whatever tokens come.
	fetchGap      = 5 * time.Second
	fetchTimeout  = 5 * time.Second
	mostRedirects = 10
)

// checkKeySetURL refuses a URL whose keys could be replaced on their way.
func checkKeySetURL(address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return errors.New("the key set's URL is malformed: write it as in https://login.example.com/jwks.json")
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	isLocal := u.Hostname() == "localhost" || ip.IsLoopback()
	isProtected := u.Scheme == "https" || (u.Scheme == "http" && isLocal)
	if !isProtected {
		return errors.New("whoever can change the key set on its way can sign as any user: use an https:// URL")
	}
	return nil
}

// keySet holds the keys at a URL, and fetches them when a token needs that. The library's own refresh
// is not used: it needs a goroutine, keeps keys for good while the URL is down, and makes requests queue.
type keySet struct {
	url    string
	client *http.Client
	log    *slog.Logger
	// fetching has one unit, which is held during a fetch.
	fetching *semaphore.Weighted
	known    atomic.Pointer[knownKeys]
}

// knownKeys is how things stood after a fetch. It never changes.
type knownKeys struct {
	// keys are from the last fetch that worked, which ended at fetchedAt.
	keys      keyfunc.Keyfunc
	fetchedAt time.Time
	// triedAt is when the last fetch ended. It is after fetchedAt if that one failed.
	triedAt time.Time
}

func (k *knownKeys) isYoungerThan(age time.Duration) bool { return time.Since(k.fetchedAt) < age }

func newKeySet(address string, log *slog.Logger) *keySet {
	s := &keySet{url: address, log: log, fetching: semaphore.NewWeighted(1)}
	s.client = &http.Client{CheckRedirect: checkRedirect}
	s.known.Store(&knownKeys{})
	return s
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= mostRedirects {
		return errors.New("too many redirects")
	}
	return checkKeySetURL(next.URL.String())
}

// keyFor returns what verifies a token.
func (s *keySet) keyFor(ctx context.Context, token *jwt.Token) (any, error) {
	// While one request renews keys that are getting old, the others go on with them.
	if !s.known.Load().isYoungerThan(freshFor) && s.fetching.TryAcquire(1) {
		s.fetchAndRelease(ctx)
	}
	key, err := s.known.Load().keyFor(token)
	if errors.Is(err, errUnknownKey) || errors.Is(err, ErrNoKeys) {
		// The issuer may have a new key.
		if s.fetching.Acquire(ctx, 1) != nil {
			return nil, ErrNoKeys
		}
		s.fetchAndRelease(ctx)
		key, err = s.known.Load().keyFor(token)
	}
	return key, err
}

var errUnknownKey = errors.New("the key set does not have its key")

func (k *knownKeys) keyFor(token *jwt.Token) (any, error) {
	if !k.isYoungerThan(usableFor) {
		return nil, ErrNoKeys
	}
	key, err := k.keys.Keyfunc(token)
	switch isUnknown := errors.Is(err, jwkset.ErrKeyNotFound); {
	case isUnknown && k.triedAt.After(k.fetchedAt):
		return nil, ErrNoKeys
	case isUnknown:
		return nil, errUnknownKey
	default:
		return key, err
	}
}

// fetchAndRelease fetches the keys, unless that has just been tried. The caller holds s.fetching.
func (s *keySet) fetchAndRelease(ctx context.Context) {
	defer s.fetching.Release(1)
	next := *s.known.Load()
	if time.Since(next.triedAt) < fetchGap {
		return
	}
	// Other requests wait for this fetch, so it does not end with the one that began it.
	keys, err := s.fetch(context.WithoutCancel(ctx))
	next.triedAt = time.Now()
	if err == nil {
		next.keys = keys
		next.fetchedAt = next.triedAt
	} else {
		s.log.Warn("the keys that verify users' tokens could not be fetched", "error", err)
	}
	s.known.Store(&next)
}

func (s *keySet) fetch(ctx context.Context) (keyfunc.Keyfunc, error) {
	options := jwkset.HTTPClientStorageOptions{Client: s.client, Ctx: ctx, HTTPTimeout: fetchTimeout}
	storage, err := jwkset.NewStorageFromHTTP(s.url, options)
	if err != nil {
		return nil, err
	}
	// Any JSON object reads as a set with no keys, such as the discovery document that names the real one.
	if keys, err := storage.KeyReadAll(ctx); err != nil || len(keys) == 0 {
		return nil, fmt.Errorf("the answer has no keys: give the URL of the key set itself, which issuers call %q",
			"jwks_uri")
	}
	return keyfunc.New(keyfunc.Options{Storage: storage, UseWhitelist: []jwkset.USE{jwkset.UseSig, ""}})
}
