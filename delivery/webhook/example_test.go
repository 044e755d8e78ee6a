package webhook_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/legion-go/legion/delivery"
	"github.com/legion-go/legion/delivery/webhook"
)

func ExampleChannel() {
	const secret = "whsec_c2VjcmV0"

	// The receiver checks the signature with any Standard Webhooks library.
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		log.Fatal(err)
	}
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if err := verifier.Verify(body, r.Header); err != nil {
			http.Error(w, err.Error(), http.StatusUnauthorized)
			return
		}
		fmt.Println("verified", r.Header.Get("webhook-id"))
	}))
	defer receiver.Close()

	channel, err := webhook.Channel("ops", webhook.Endpoint{URL: receiver.URL, Secret: secret})
	if err != nil {
		log.Fatal(err)
	}
	// Put the channel in legion.Config.Channels. The runtime then sends each delivery like this.
	message := delivery.Message{ID: "d1", Type: delivery.Reply, AgentID: "customer-42", Result: []byte(`"Hello."`)}
	if err := channel.Send(context.Background(), message); err != nil {
		log.Fatal(err)
	}
	// Output: verified d1
}
