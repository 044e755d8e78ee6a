package mcp

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/toolresult"
)

func outputOf(result *sdk.CallToolResult) agent.Output {
	text, images := flatten(result.Content)
	out := agent.Output{Value: toolresult.Value([]byte(text)), Images: images}
	if result.StructuredContent == nil || spells(out.Value, result.StructuredContent) {
		return out
	}
	structured := toolresult.Encode(result.StructuredContent)
	repeatsImage := slices.ContainsFunc(images, func(image agent.Image) bool {
		return bytes.Contains(structured, base64.StdEncoding.AppendEncode(nil, image.Data))
	})
	if !repeatsImage { // which the model would get again, as base64 text
		out.Value = structured
	}
	return out
}

// spells reports whether text is the JSON of value. The text is then the
// better copy, since the SDK rounds large integers and reorders keys.
func spells(text json.RawMessage, value any) bool {
	var decoded any
	return json.Unmarshal(text, &decoded) == nil && reflect.DeepEqual(decoded, value)
}

func errorOf(result *sdk.CallToolResult) error {
	text, _ := flatten(result.Content)
	if text == "" && result.StructuredContent != nil {
		text = string(toolresult.Encode(result.StructuredContent))
	}
	return errors.New(cmp.Or(text, "the tool failed, and gave no reason"))
}

func flatten(contents []sdk.Content) (text string, images []agent.Image) {
	var lines []string
	addBinary := func(mediaType string, data []byte) {
		if strings.HasPrefix(mediaType, "image/") && len(data) > 0 {
			images = append(images, agent.Image{MediaType: mediaType, Data: data})
		} else {
			lines = append(lines, fmt.Sprintf("[%d bytes of %s left out]", len(data), cmp.Or(mediaType, "data")))
		}
	}
	for _, content := range contents {
		switch c := content.(type) {
		case *sdk.TextContent:
			lines = append(lines, c.Text)
		case *sdk.ImageContent:
			addBinary(c.MIMEType, c.Data)
		case *sdk.AudioContent:
			addBinary(c.MIMEType, c.Data)
		case *sdk.ResourceLink:
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("[%s](%s) %s", c.Name, c.URI, c.Description)))
		case *sdk.EmbeddedResource:
			if r := c.Resource; r != nil && len(r.Blob) > 0 {
				addBinary(r.MIMEType, r.Blob)
			} else if r != nil {
				lines = append(lines, r.Text)
			}
		}
	}
	return strings.Join(lines, "\n"), images
}
