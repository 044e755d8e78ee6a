package anthropic_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/anthropic"
)

func ExampleModel() {
	// This stands in for Anthropic. To reach the real API, leave out BaseURL and set ANTHROPIC_API_KEY.
	server := httptest.NewServer(http.HandlerFunc(answerAsAnthropic))
	defer server.Close()

	model := anthropic.Model("claude-sonnet-5-5", anthropic.Effort("low"), anthropic.BaseURL(server.URL))

	// Make it the Model of an agent.Agent. The runtime then calls it like this.
	reply, err := model.Generate(context.Background(), agent.Request{
		Messages: []agent.Message{{Role: agent.RoleUser, Content: "Where is my order?"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Text)
	// Output:
	// POST /v1/messages
	// claude-sonnet-5-5 at low effort: Where is my order?
	// It ships today.
}

func ExampleRequestOptions_bedrock() {
	// This stands in for Amazon. To reach Bedrock itself, leave out WithBaseURL.
	server := httptest.NewServer(http.HandlerFunc(answerAsBedrock))
	defer server.Close()

	// In a real program, config.LoadDefaultConfig gives the region and the credentials.
	account := aws.Config{
		Region:      "us-east-1",
		Credentials: credentials.NewStaticCredentialsProvider("my-key-id", "my-secret", ""),
	}
	model := anthropic.Model("us.anthropic.claude-sonnet-5-5",
		anthropic.Provider("bedrock"),
		anthropic.RequestOptions(bedrock.WithConfig(account), option.WithBaseURL(server.URL)))

	reply, err := model.Generate(context.Background(), agent.Request{
		Messages: []agent.Message{{Role: agent.RoleUser, Content: "Where is my order?"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Text)
	// Output:
	// POST /model/us.anthropic.claude-sonnet-5-5/invoke-with-response-stream
	// authorized: true
	// It ships today.
}

// shipsToday is the reply that both servers stream.
var shipsToday = []struct{ kind, members string }{
	{"content_block_start", `"content_block": {"type": "text"}`},
	{"content_block_delta", `"delta": {"type": "text_delta", "text": "It ships today."}`},
	{"message_delta", `"delta": {"stop_reason": "end_turn"}`},
	{"message_stop", `"usage": {}`},
}

// answerAsAnthropic prints what it was asked, and streams server-sent events.
func answerAsAnthropic(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Model    string
		Output   struct{ Effort string } `json:"output_config"`
		Messages [1]struct{ Content [1]struct{ Text string } }
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Method, r.URL)
	fmt.Printf("%s at %s effort: %s\n", request.Model, request.Output.Effort, request.Messages[0].Content[0].Text)

	w.Header().Set("Content-Type", "text/event-stream")
	for _, e := range shipsToday {
		fmt.Fprintf(w, "event: %s\ndata: {\"type\": %q, %s}\n\n", e.kind, e.kind, e.members)
	}
}

// answerAsBedrock prints what it was asked, and streams Amazon's binary frames.
func answerAsBedrock(w http.ResponseWriter, r *http.Request) {
	fmt.Println(r.Method, r.URL)
	fmt.Println("authorized:", r.Header.Get("Authorization") != "")

	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	for _, e := range shipsToday {
		var frame eventstream.Message
		frame.Headers.Set(":message-type", eventstream.StringValue("event"))
		frame.Headers.Set(":event-type", eventstream.StringValue("chunk"))
		data := fmt.Appendf(nil, `{"type": %q, %s}`, e.kind, e.members)
		frame.Payload, _ = json.Marshal(map[string][]byte{"bytes": data})
		if err := eventstream.NewEncoder().Encode(w, frame); err != nil {
			log.Fatal(err)
		}
	}
}
