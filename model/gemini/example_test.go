package gemini_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/gemini"
)

func ExampleModel() {
	// This stands in for Google. To reach the real API, leave out BaseURL and set GEMINI_API_KEY.
	server := httptest.NewServer(http.HandlerFunc(answerAsGoogle))
	defer server.Close()

	model := gemini.Model("gemini-3.8-flash", gemini.ThinkingLevel("low"), gemini.BaseURL(server.URL))

	// Make it the Model of an agent.Agent. The runtime then calls it like this.
	reply, err := model.Generate(context.Background(), agent.Request{
		Messages: []agent.Message{{Role: agent.RoleUser, Content: "Where is my order?"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Text)
	// Output:
	// POST /v1beta/models/gemini-3.8-flash:streamGenerateContent?alt=sse
	// thinking level LOW: Where is my order?
	// It ships today.
}

// answerAsGoogle prints what it was asked, and streams a reply.
func answerAsGoogle(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Contents         [1]struct{ Parts [1]struct{ Text string } }
		GenerationConfig struct {
			ThinkingConfig struct{ ThinkingLevel string }
		}
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		log.Fatal(err)
	}
	level := request.GenerationConfig.ThinkingConfig.ThinkingLevel
	fmt.Println(r.Method, r.URL)
	fmt.Printf("thinking level %s: %s\n", level, request.Contents[0].Parts[0].Text)

	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range []string{
		`{"candidates": [{"content": {"parts": [{"text": "It ships "}]}}]}`,
		`{"candidates": [{"content": {"parts": [{"text": "today."}]}, "finishReason": "STOP"}]}`,
	} {
		fmt.Fprintf(w, "data: %s\n\n", event)
	}
}
