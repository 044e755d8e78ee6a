// Package webhook is a delivery channel that POSTs to a URL.
package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/legion-go/legion/delivery"
	"github.com/legion-go/legion/internal/endpoint"
	"github.com/legion-go/legion/internal/outcome"
	"github.com/legion-go/legion/internal/text"
)

// Endpoint is where a [Channel] posts.
type Endpoint struct {
	URL string
	// Secret, if set, signs each request. It is "whsec_" and a key in base64,
	// or any other text, which is then the key itself.
	Secret  string
	Headers map[string]string
	// Client is optional.
	Client *http.Client
}

// Channel returns a channel that POSTs each [delivery.Message] as JSON, by the Standard
// Webhooks convention: the header webhook-id holds the message's id.
//
// A 2xx answer means that it arrived. No connection and 429 mean that it did not,
// and any other 4xx but 408 and 499 rejects it. After anything else, a redirect or a
// 503 too, the outcome is unknown.
func Channel(name string, to Endpoint) (delivery.Channel, error) {
	target, err := endpoint.New(to.URL, to.Headers, to.Client)
	if err != nil {
		return delivery.Channel{}, err
	}
	w := webhook{target: target}
	switch {
	case strings.HasPrefix(to.Secret, "whsec_"):
		if w.signer, err = standardwebhooks.NewWebhook(to.Secret); err != nil {
			return delivery.Channel{}, errors.New("the secret begins with whsec_, but no key in base64 follows")
		}
	case to.Secret != "":
		w.signer, err = standardwebhooks.NewWebhookRaw([]byte(to.Secret))
	}
	return delivery.Channel{Name: name, Send: w.send}, err
}

type webhook struct {
	target *endpoint.Endpoint
	signer *standardwebhooks.Webhook
}

func (w webhook) send(ctx context.Context, m delivery.Message) error {
	body := text.Marshal(m)
	now := time.Now()
	header := http.Header{}
	header.Set(standardwebhooks.HeaderWebhookID, m.ID)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if w.signer != nil {
		signature, err := w.signer.Sign(m.ID, now, body)
		if err != nil {
			return delivery.Reject(err)
		}
		header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	}
	resp, err := w.target.Post(ctx, header, body)
	if err != nil {
		return outcome.Mark(w.target.Failure(err))
	}
	defer resp.Body.Close()
	endpoint.ErrorBody(resp.Body) // Reading it lets the connection be used again.
	err = outcome.Quoting(fmt.Sprintf("%s answered %s", w.target.Origin(), endpoint.Status(resp.StatusCode)), "")
	kind := outcome.OfStatus(resp.StatusCode)
	switch kind {
	case outcome.Done:
		return nil
	case outcome.NotDone:
		err = delivery.Reject(err)
	}
	return outcome.MarkWithWait(kind, err, endpoint.RetryAfter(resp.Header))
}
