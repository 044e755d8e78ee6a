package webhook_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/delivery"
	"github.com/legion-go/legion/delivery/webhook"
	"github.com/legion-go/legion/internal/outcome"
)

var message = delivery.Message{
	ID:      "d1",
	Type:    delivery.Reply,
	AgentID: "a",
	Turn:    1,
	Result:  []byte(`"hi"`),
	Pending: []agent.Pending{},
}

func send(t *testing.T, to webhook.Endpoint) error {
	t.Helper()
	channel, err := webhook.Channel("ops", to)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	return channel.Send(ctx, message)
}

func TestAReceiverVerifiesTheRequestWithTheStandardLibrary(t *testing.T) {
	for _, secret := range []string{"whsec_c2VjcmV0", "secret"} {
		var requests atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			body, _ := io.ReadAll(r.Body)
			verifier, _ := standardwebhooks.NewWebhookRaw([]byte("secret"))
			if err := verifier.Verify(body, r.Header); err != nil || r.Header.Get("webhook-id") != "d1" {
				t.Errorf("%v, with headers %v", err, r.Header)
			}
			deadline, err := time.Parse(time.RFC3339, r.Header.Get("Legion-Deadline"))
			if err != nil || !deadline.After(time.Now()) {
				t.Errorf("the deadline is %v, %v", deadline, err)
			}
			want := `{"id":"d1","type":"reply","agent_id":"a","turn":1,"result":"hi","pending":[]}`
			if string(body) != want {
				t.Errorf("the body is %s", body)
			}
		}))
		defer server.Close()
		if err := send(t, webhook.Endpoint{URL: server.URL, Secret: secret}); err != nil || requests.Load() != 1 {
			t.Errorf("got %v after %d requests", err, requests.Load())
		}
	}
}

func classOf(err error) string {
	switch {
	case err == nil:
		return "sent"
	case errors.Is(err, delivery.ErrRejected):
		return "rejected"
	default:
		return string(outcome.Of(err))
	}
}

func TestEachAnswerHasItsClassAfterOneRequest(t *testing.T) {
	const dropped = 0
	for status, want := range map[int]string{
		204: "sent", 429: "not_yet", 404: "rejected", dropped: "no_answer",
		307: "no_answer", 408: "no_answer", 499: "no_answer", 500: "no_answer", 503: "no_answer", 504: "no_answer",
	} {
		var requests atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			if status == dropped {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Location", "/elsewhere")
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(status)
		}))
		err := send(t, webhook.Endpoint{URL: server.URL + "?token=hunter2"})
		server.Close()
		if classOf(err) != want || requests.Load() != 1 || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%d: %s (%v) after %d requests, want %s", status, classOf(err), err, requests.Load(), want)
		}
		if status > 299 && outcome.Wait(err) != 7*time.Second {
			t.Errorf("%d: the wait is %v", status, outcome.Wait(err))
		}
	}
}

func TestARefusedConnectionIsNotSent(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	if err := send(t, webhook.Endpoint{URL: server.URL}); classOf(err) != "not_yet" {
		t.Error(err)
	}
}

func TestASecretThatIsNotBase64IsRefused(t *testing.T) {
	_, err := webhook.Channel("ops", webhook.Endpoint{URL: "http://127.0.0.1/replies", Secret: "whsec_not base64"})
	if fmt.Sprint(err) != "the secret begins with whsec_, but no key in base64 follows" {
		t.Errorf("got %v", err)
	}
}
