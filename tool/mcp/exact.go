package mcp

import (
	"bytes"
	"encoding/json"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/legion-go/legion/internal/rawjson"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/tool/internal/toolresult"
)

// The SDK decodes structured content and schemas into float64, which turns the id
// 1234567890123456789 into another. So every message has those put in strings before
// the SDK reads it, and they are taken out again afterwards.

const (
	structuredKey   = "structuredContent"
	inputSchemaKey  = "inputSchema"
	outputSchemaKey = "outputSchema"
)

// protectNumbers returns a message, or a batch of them, with its structured content and schemas in strings.
func protectNumbers(message []byte) []byte {
	affected := bytes.Contains(message, []byte(structuredKey)) || bytes.Contains(message, []byte(inputSchemaKey))
	if !affected || !json.Valid(message) {
		return message
	}
	if rawjson.Kind(message) == "array" {
		return eachItem(message, protectResult)
	}
	return protectResult(message)
}

func protectResult(message json.RawMessage) json.RawMessage {
	members := rawjson.ObjectOf(message)
	result := rawjson.ObjectOf(members.Get("result"))
	if result == nil {
		return message
	}
	result.Set(structuredKey, asString(result.Get(structuredKey)))
	if tools := result.Get("tools"); rawjson.Kind(tools) == "array" {
		result.Set("tools", eachItem(tools, protectSchemas))
	}
	members.Set("result", result.JSON())
	return members.JSON()
}

// protectSchemas copies a tool's schemas to its _meta, since the SDK has its own use for them.
func protectSchemas(listed json.RawMessage) json.RawMessage {
	tool := rawjson.ObjectOf(listed)
	if tool == nil {
		return listed
	}
	var meta rawjson.Object
	for _, key := range []string{inputSchemaKey, outputSchemaKey} {
		meta.Set(key, asString(tool.Get(key)))
	}
	tool.Set("_meta", meta.JSON())
	return tool.JSON()
}

func eachItem(array json.RawMessage, change func(json.RawMessage) json.RawMessage) json.RawMessage {
	items := rawjson.Items(array)
	for i, item := range items {
		items[i] = change(item)
	}
	return rawjson.Array(items)
}

// asString returns a JSON string that holds value without its spaces, or nil for none or null.
func asString(value json.RawMessage) json.RawMessage {
	if value == nil || rawjson.Kind(value) == "null" {
		return nil
	}
	return text.Marshal(string(text.Marshal(value)))
}

// fromString returns the JSON that [asString] was given, from what the SDK decoded.
func fromString(decoded any) json.RawMessage {
	if decoded == nil {
		return nil
	}
	if written, ok := decoded.(string); ok {
		return toolresult.Value([]byte(written))
	}
	return text.Marshal(decoded)
}

// structuredContent returns a result's structured content as the server wrote it, or nil.
func structuredContent(result *sdk.CallToolResult) json.RawMessage {
	return fromString(result.StructuredContent)
}

// schemas returns a tool's schemas as the server wrote them. Either may be nil.
func schemas(listed *sdk.Tool) (input, output json.RawMessage) {
	return fromString(listed.Meta[inputSchemaKey]), fromString(listed.Meta[outputSchemaKey])
}
