// Package provider is what the model adapters share: their settings, the
// watched HTTP exchange, the classing of errors, and the repair of a history
// that a provider would reject. It imports no SDK.
package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/endpoint"
	"github.com/legion-go/legion/internal/modeloption"
)

// API describes a provider's protocol and defaults.
type API struct {
	Name                     string
	DefaultURL               string
	URLVariable, KeyVariable string
	// KeyHeader carries the key, after KeyPrefix.
	KeyHeader, KeyPrefix string
	// Reserved are the body fields that the adapter must write itself.
	Reserved []string
}

// Settings are the options that every adapter has. Nil means not given.
type Settings struct {
	// Provider is the name that the user knows the server by, or "" for the API's.
	Provider      string
	BaseURL       *string
	APIKey        string
	HTTPClient    *http.Client
	MaxTokens     *int
	Temperature   *float64
	StallTimeout  *time.Duration
	MaxReplyBytes *int
	// SDKRoutes reports that options of the provider's SDK say where requests go, and with which credentials.
	SDKRoutes bool

	headers map[string]string
	fields  map[string]any
}

// SetHeader adds a header to every request.
func (s *Settings) SetHeader(name, value string) {
	if s.headers == nil {
		s.headers = map[string]string{}
	}
	s.headers[http.CanonicalHeaderKey(name)] = value
}

// SetField adds a top-level field to every request's body.
func (s *Settings) SetField(name string, value any) {
	if s.fields == nil {
		s.fields = map[string]any{}
	}
	s.fields[name] = value
}

// Client reaches one model of one provider. An adapter embeds it, for the
// methods that the runtime looks for.
type Client struct {
	// Fields are the extra body fields, each a json.RawMessage. They are shared.
	Fields map[string]any
	// Hosted reports that requests go to the provider's own host.
	Hosted bool
	// FirstParty reports that the provider's own API answers: at its host, or
	// under its name at another address, as behind a proxy.
	FirstParty bool

	// name is the provider's, as the user knows it, and api is the protocol's.
	name, api, model string
	endpoint         *endpoint.Endpoint
	stallTimeout     time.Duration
	maxReplyBytes    int
	mistakes         []error
}

// NewClient fills in the settings from the environment and checks them.
func NewClient(api API, model string, s Settings) *Client {
	c := &Client{name: cmp.Or(s.Provider, api.Name), api: api.Name, model: model,
		stallTimeout: valueOr(s.StallTimeout, 5*time.Minute), maxReplyBytes: valueOr(s.MaxReplyBytes, 16<<20)}
	c.mistakes = []error{
		Check(strings.TrimSpace(model) != "", "the model's name is empty"),
		Check(valueOr(s.MaxTokens, 1) > 0, "%s must be positive", modeloption.MaxTokens),
		Check(c.stallTimeout > 0, "StallTimeout must be positive"),
		Check(c.maxReplyBytes > 0, "MaxReplyBytes must be positive"),
		c.setEndpoint(api, s),
		c.setFields(api, s.fields),
	}
	c.FirstParty = !s.SDKRoutes && (c.Hosted || c.name == c.api)
	return c
}

// Refuse adds the mistakes that an adapter has found in its own options. Nil is none.
func (c *Client) Refuse(mistakes ...error) { c.mistakes = append(c.mistakes, mistakes...) }

// Validate reports every mistake in the options.
func (c *Client) Validate() error {
	if err := errors.Join(c.mistakes...); err != nil {
		return fmt.Errorf("%s model %q: %w", c.api, c.model, err)
	}
	return nil
}

// Identity returns the names of the provider and the model.
func (c *Client) Identity() (provider, model string) { return c.name, c.model }

// RateLimitKey tells the server, the credentials and the model from others. Providers limit each model by itself,
// so a fallback to another of the same account is not held up.
func (c *Client) RateLimitKey() string {
	if c.endpoint == nil {
		return c.model
	}
	return c.name + " " + c.endpoint.Digest() + " " + c.model
}

// Price returns the model's list price. Any other host may charge otherwise, and has none.
func (c *Client) Price() (agent.Price, bool) {
	if !c.FirstParty {
		return agent.Price{}, false
	}
	return ListPrice(c.api, c.model, time.Now())
}

// FieldsWith returns a copy of Fields that has one more.
func (c *Client) FieldsWith(name string, value json.RawMessage) map[string]any {
	fields := maps.Clone(c.Fields)
	fields[name] = value
	return fields
}

// Check returns nil if ok, and otherwise the error that [modeloption.Errorf] makes.
func Check(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return modeloption.Errorf(format, args...)
}

func (c *Client) setEndpoint(api API, s Settings) (err error) {
	if s.SDKRoutes {
		c.endpoint, err = endpoint.New(PlaceholderURL, s.headers, cmp.Or(s.HTTPClient, defaultClient()))
		return errors.Join(err, Check(s.BaseURL == nil && s.APIKey == "",
			"with RequestOptions, the SDK's own options give the address and the credentials: "+
				"remove BaseURL and APIKey"))
	}
	base, key := valueOr(s.BaseURL, ""), strings.TrimSpace(s.APIKey)
	if s.BaseURL == nil {
		// The environment's key belongs to the environment's URL, and goes nowhere else.
		base = cmp.Or(strings.TrimSpace(os.Getenv(api.URLVariable)), api.DefaultURL)
		key = cmp.Or(key, strings.TrimSpace(os.Getenv(api.KeyVariable)))
	}
	hasKey := key != "" || s.headers[api.KeyHeader] != "" || s.headers["Authorization"] != ""
	if _, given := s.headers[api.KeyHeader]; !given && key != "" && key != "none" {
		s.SetHeader(api.KeyHeader, api.KeyPrefix+key)
	}
	if c.endpoint, err = endpoint.New(base, s.headers, cmp.Or(s.HTTPClient, defaultClient())); err != nil {
		return fmt.Errorf("base URL (or %s), key or headers: %w", api.URLVariable, err)
	}
	c.Hosted = strings.HasPrefix(api.DefaultURL+"/", c.endpoint.Origin()+"/")
	switch {
	case hasKey || !c.Hosted:
		return nil
	case s.BaseURL != nil:
		return fmt.Errorf("no API key: give one with the base URL, "+
			"since %s is not sent to a base URL that is set explicitly", api.KeyVariable)
	default:
		return fmt.Errorf("no API key: set %s", api.KeyVariable)
	}
}

func (c *Client) setFields(api API, fields map[string]any) error {
	c.Fields = make(map[string]any, len(fields))
	var errs []error
	for name, value := range fields {
		encoded, err := json.Marshal(value)
		if err != nil {
			errs = append(errs, fmt.Errorf("body field %q is not JSON: %w", name, err))
		}
		if name == "" || slices.Contains(api.Reserved, name) {
			errs = append(errs,
				modeloption.Errorf("%s %q cannot be set: Legion writes it", modeloption.BodyField, name))
		}
		c.Fields[name] = json.RawMessage(encoded)
	}
	return errors.Join(errs...)
}

func valueOr[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}
