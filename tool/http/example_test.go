package http_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/tool/http"
)

func ExampleTool() {
	status, err := http.Reconciler(http.Endpoint{URL: "http://127.0.0.1:9000/refund-status"})
	if err != nil {
		log.Fatal(err)
	}
	refund, err := http.Tool("refund", "Refund an order.",
		json.RawMessage(`{"type": "object", "properties": {"order": {"type": "string"}}}`),
		http.Endpoint{URL: "http://127.0.0.1:9000/refund"},
		agent.AtMostOnce(), agent.Reconcile(status))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(refund.Name, refund.Guarantee)
	// Output: refund at_most_once
}
