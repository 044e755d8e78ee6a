package mcp

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/tool/internal/toolresult"
)

// besideName is the name of the text file that holds what a result says beside its structured content.
const besideName = "message"

// outputOf returns all that a result holds, each thing once. If the result has structured content,
// that becomes the value, since snippets count on its shape. Any other text then goes in a file.
func outputOf(result *sdk.CallToolResult) agent.Output {
	texts, out := flatten(result.Content)
	out.Value = toolresult.Value([]byte(strings.Join(texts, "\n")))
	structured := structuredContent(result)
	if structured == nil {
		return out
	}
	out.Value = structured
	value := decodeRoughly(structured)
	var beside []string
	for _, text := range texts {
		isCopy := isJSONOf(text, value)
		if isCopy && fitsFloats(structured) {
			// The server may have rounded the numbers of its structured content, and not those of its text.
			out.Value = toolresult.Value([]byte(text))
		}
		if !isCopy && !wraps(value, text) {
			beside = append(beside, text)
		}
	}
	out.Value = withoutAttachments(out)
	if rest := strings.Join(beside, "\n"); strings.TrimSpace(rest) != "" {
		file := agent.File{Name: besideName, MediaType: "text/plain", Data: toolresult.Printable([]byte(rest))}
		out.Files = append(out.Files, file)
	}
	return out
}

// decodeRoughly decodes valid JSON with its numbers as float64, which is good only for comparing.
func decodeRoughly(value json.RawMessage) (decoded any) {
	_ = json.Unmarshal(value, &decoded) // A number that is out of range is left out.
	return decoded
}

// fitsFloats reports whether every number in value is as float64 would spell it.
func fitsFloats(value json.RawMessage) bool {
	var exact any
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	err := decoder.Decode(&exact)
	return err == nil && bytes.Equal(text.Marshal(exact), text.Marshal(decodeRoughly(value)))
}

// isJSONOf reports whether text is the JSON of value.
func isJSONOf(text string, value any) bool {
	var decoded any
	return json.Unmarshal([]byte(text), &decoded) == nil && reflect.DeepEqual(decoded, value)
}

// wraps reports whether value has the text as a member, or in a list that is one.
// Servers do that with a result that is not an object.
func wraps(value any, text string) bool {
	isText := func(member any) bool { return member == text || isJSONOf(text, member) }
	members, _ := value.(object)
	for _, member := range members {
		if list, _ := member.([]any); isText(member) || slices.ContainsFunc(list, isText) {
			return true
		}
	}
	return false
}

// withoutAttachments returns out's value with a note wherever it repeats an image or a
// file, which the model would otherwise get again as base64 text.
func withoutAttachments(out agent.Output) json.RawMessage {
	value := out.Value
	replace := func(data []byte) {
		if encoded := base64.StdEncoding.EncodeToString(data); encoded != "" {
			value = bytes.ReplaceAll(value, []byte(encoded+`"`), []byte(`(attached)"`))
		}
	}
	for _, image := range out.Images {
		replace(image.Data)
	}
	for _, file := range out.Files {
		replace(file.Data)
	}
	return value
}

func errorOf(result *sdk.CallToolResult) error {
	texts, _ := flatten(result.Content)
	text := strings.Join(texts, "\n")
	structured := structuredContent(result)
	if value := decodeRoughly(structured); value != nil && !isJSONOf(text, value) && !wraps(value, text) {
		text = strings.TrimSpace(text + "\n" + string(structured))
	}
	return errors.New(cmp.Or(text, "it gave no reason"))
}

// flatten returns the texts of a result, and an output with its images and files.
func flatten(contents []sdk.Content) (texts []string, attached agent.Output) {
	addBinary := func(data []byte, mediaType, name string) {
		switch content := toolresult.Identify(data, mediaType, name); {
		case content.IsText():
			texts = append(texts, content.String())
		case content.IsImage():
			content.AttachTo(&attached)
		default:
			texts = append(texts, content.String())
			content.AttachTo(&attached)
		}
	}
	for _, content := range contents {
		switch c := content.(type) {
		case *sdk.TextContent:
			texts = append(texts, c.Text)
		case *sdk.ImageContent:
			addBinary(c.Data, c.MIMEType, "")
		case *sdk.AudioContent:
			texts = append(texts, fmt.Sprintf("[%d bytes of %s left out]", len(c.Data), cmp.Or(c.MIMEType, "audio")))
		case *sdk.ResourceLink:
			texts = append(texts, strings.TrimSpace(fmt.Sprintf("[%s](%s) %s", c.Name, c.URI, c.Description)))
		case *sdk.EmbeddedResource:
			if r := c.Resource; r != nil && len(r.Blob) > 0 {
				addBinary(r.Blob, r.MIMEType, path.Base(r.URI))
			} else if r != nil {
				texts = append(texts, r.Text)
			}
		}
	}
	return texts, attached
}
