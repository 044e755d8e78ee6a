package http_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/legion-go/legion/agent"
	httptool "github.com/legion-go/legion/tool/http"
)

func ExampleTool() {
	// This stands in for your service.
	routes := http.NewServeMux()
	routes.HandleFunc("POST /refund", func(w http.ResponseWriter, r *http.Request) {
		arguments, _ := io.ReadAll(r.Body)
		fmt.Printf("refunding %s under %s\n", arguments, r.Header.Get("Idempotency-Key"))
		fmt.Fprint(w, `{"refunded": 25}`)
	})
	routes.HandleFunc("POST /refund-status", func(w http.ResponseWriter, r *http.Request) {
		question, _ := io.ReadAll(r.Body)
		fmt.Printf("looking up %s\n", question)
		fmt.Fprint(w, `{"status": "done", "result": {"refunded": 25}}`)
	})
	shop := httptest.NewServer(routes)
	defer shop.Close()

	status, err := httptool.Reconciler(httptool.Endpoint{URL: shop.URL + "/refund-status"})
	if err != nil {
		log.Fatal(err)
	}
	refund, err := httptool.Tool("refund", "Refund an order.",
		json.RawMessage(`{"type": "object", "properties": {"order": {"type": "string"}}}`),
		httptool.Endpoint{URL: shop.URL + "/refund"},
		agent.AtMostOnce(), agent.Reconcile(status))
	if err != nil {
		log.Fatal(err)
	}

	// Put it in the Tools of an agent.Agent. The runtime then calls it like this.
	ctx := agent.WithCall(context.Background(), agent.Call{Key: "key-1"})
	out, err := refund.Run(ctx, json.RawMessage(`{"order": "1017"}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(out.Value))

	// If that answer had been lost, the runtime would ask the reconciler, and not refund again.
	verdict, err := refund.Reconcile(ctx, "key-1")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(verdict.Status, string(verdict.Result))
	// Output:
	// refunding {"order": "1017"} under key-1
	// {"refunded": 25}
	// looking up {"key":"key-1"}
	// done {"refunded": 25}
}
