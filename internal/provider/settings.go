// Package provider is what the model adapters share: their settings, the
// watched HTTP exchange, the classing of errors, and the repair of a history
// that a provider would reject. It imports no SDK.
package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/endpoint"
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

// Client reaches one model of one provider.
type Client struct {
	// Fields are the extra body fields, each a json.RawMessage. They are shared.
	Fields map[string]any
	// Hosted reports that requests go to the provider's own host.
	Hosted bool

	// name is the provider's, as the user knows it, and api is the protocol's.
	name, api, model string
	endpoint         *endpoint.Endpoint
	stallTimeout     time.Duration
	maxReplyBytes    int
}

// NewClient fills in the settings from the environment and checks them. It
// reports every mistake, those that the adapter found in its own options too.
func NewClient(api API, model string, s Settings, mistakes ...error) (*Client, error) {
	c := &Client{name: cmp.Or(s.Provider, api.Name), api: api.Name, model: model,
		stallTimeout: valueOr(s.StallTimeout, 5*time.Minute), maxReplyBytes: valueOr(s.MaxReplyBytes, 16<<20)}
	mistakes = append(mistakes,
		Check(strings.TrimSpace(model) != "", "the model's name is empty"),
		Check(valueOr(s.MaxTokens, 1) > 0, "MaxTokens must be positive"),
		Check(c.stallTimeout > 0, "StallTimeout must be positive"),
		Check(c.maxReplyBytes > 0, "MaxReplyBytes must be positive"),
		c.setEndpoint(api, s),
		c.setFields(api, s.fields),
	)
	if err := errors.Join(mistakes...); err != nil {
		return nil, fmt.Errorf("%s model %q: %w", api.Name, model, err)
	}
	return c, nil
}

// Price returns the model's list price. A server that has both another name and
// another address than the API's own provider may charge otherwise, and has none.
func (c *Client) Price() (agent.Price, bool) {
	if !c.Hosted && c.name != c.api {
		return agent.Price{}, false
	}
	return ListPrice(c.api, c.model)
}

// Check returns an error with the message unless ok.
func Check(ok bool, message string) error {
	if ok {
		return nil
	}
	return errors.New(message)
}

func (c *Client) setEndpoint(api API, s Settings) (err error) {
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
	if c.endpoint, err = endpoint.New(base, s.headers, cmp.Or(s.HTTPClient, http.DefaultClient)); err != nil {
		return fmt.Errorf("base URL (or %s), key or headers: %w", api.URLVariable, err)
	}
	c.Hosted = strings.HasPrefix(api.DefaultURL+"/", c.endpoint.Origin()+"/")
	switch {
	case hasKey || !c.Hosted:
		return nil
	case s.BaseURL != nil:
		return fmt.Errorf("no API key: give one with the base URL, since %s is not sent to a base URL that is set explicitly", api.KeyVariable)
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
			errs = append(errs, fmt.Errorf("body field %q cannot be set: Legion writes it", name))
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
