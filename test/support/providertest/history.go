package providertest

import (
	"encoding/json"
	"strings"

	"github.com/legion-go/legion/agent"
)

// After returns the request that follows a reply to [Hello], each call having returned "ok".
func After(resp agent.Response) agent.Request {
	messages := []agent.Message{
		Hello.Messages[0],
		{Role: agent.RoleAssistant, Content: resp.Text, ToolCalls: resp.ToolCalls, Opaque: resp.Opaque},
	}
	for _, call := range resp.ToolCalls {
		messages = append(messages, agent.Message{Role: agent.RoleTool, ToolCallID: call.ID, Content: "ok"})
	}
	return agent.Request{Messages: messages}
}

// Awkward returns a request that no provider takes as it stands. Its reply
// carries foreign, which is another adapter's Opaque.
func Awkward(foreign string) agent.Request {
	long := strings.Repeat("x", 100)
	return agent.Request{Instructions: "Be brief.", Messages: []agent.Message{
		{Role: agent.RoleSystem, Content: "A summary."},
		{Role: agent.RoleUser, Content: "One."},
		{Role: agent.RoleAssistant},
		{Role: agent.RoleUser, Content: "Two."},
		{Role: agent.RoleAssistant, Opaque: json.RawMessage(foreign), ToolCalls: []agent.ToolCall{
			{ID: "functions.a:0", Name: "a.b", Arguments: `{"cut`},
			{ID: long, Name: "shot", Arguments: `{"z":1,"a":2}`},
		}},
		{Role: agent.RoleTool, ToolCallID: "functions.a:0", IsError: true},
		{Role: agent.RoleTool, ToolCallID: long, Images: []agent.Image{{MediaType: "image/jpeg", Data: PNG}}},
		{Role: agent.RoleUser, Content: "And this?", Images: []agent.Image{{URL: "http://127.0.0.1/cat.png"}}},
	}}
}

// WithFiles returns a request that has a PDF in the user's message, and in a result
// a text file, a PDF and a file that no model reads. In base64 each PDF is JVBERg==.
func WithFiles() agent.Request {
	pdf := agent.File{Name: "a.pdf", MediaType: "application/pdf", Data: []byte("%PDF")}
	return agent.Request{Messages: []agent.Message{
		{Role: agent.RoleUser, Content: "Read.", Files: []agent.File{pdf}},
		{Role: agent.RoleAssistant, ToolCalls: []agent.ToolCall{{ID: "1", Name: "get", Arguments: "{}"}}},
		{Role: agent.RoleTool, ToolCallID: "1", Content: "Here.", Files: []agent.File{
			{Name: "b.csv", MediaType: "text/csv", Data: []byte("x,y")}, pdf,
			{Name: "c.zip", MediaType: "application/zip", Data: []byte("PK")},
		}},
	}}
}

// ZipNote is what stands in for the last of those files, as part of a JSON string.
const ZipNote = `\n(the file \"c.zip\", of type \"application/zip\", was left out: only PDFs and text can be shown)`
