package openai_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/openai"
)

func ExampleModel() {
	// This stands in for a local server, such as Ollama at http://127.0.0.1:11434.
	server := httptest.NewServer(http.HandlerFunc(answerAsOllama))
	defer server.Close()

	model := openai.Model("qwen3:8b", openai.BaseURL(server.URL+"/v1"), openai.Temperature(0.2))

	// Make it the Model of an agent.Agent. The runtime then calls it like this.
	reply, err := model.Generate(context.Background(), agent.Request{
		Messages: []agent.Message{{Role: agent.RoleUser, Content: "Where is my order?"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Text)
	// Output:
	// POST /v1/chat/completions
	// qwen3:8b at temperature 0.2: Where is my order?
	// It ships today.
}

// answerAsOllama prints what it was asked, and streams a reply.
func answerAsOllama(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Model       string
		Temperature float64
		Messages    [1]struct{ Content string }
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Method, r.URL)
	fmt.Printf("%s at temperature %v: %s\n", request.Model, request.Temperature, request.Messages[0].Content)

	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range []string{
		`{"choices": [{"delta": {"content": "It ships "}}]}`,
		`{"choices": [{"delta": {"content": "today."}, "finish_reason": "stop"}]}`,
		`[DONE]`,
	} {
		fmt.Fprintf(w, "data: %s\n\n", event)
	}
}
