package redact

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/media"
	"github.com/legion-go/legion/internal/rawjson"
	"github.com/legion-go/legion/internal/text"
)

// RedactOutput returns a tool's result without the secrets. Images and other binary files stay as they are.
func (s Secrets) RedactOutput(out agent.Output) agent.Output {
	out.Value = s.RedactJSON(out.Value)
	out.Files = slices.Clone(out.Files)
	for i, file := range out.Files {
		out.Files[i].Name = s.RedactText(file.Name)
		if media.IsText(file.MediaType) {
			out.Files[i].Data = []byte(s.RedactText(string(file.Data)))
		}
	}
	return out
}

// RedactText returns text that is part of a result without the secrets.
func (s Secrets) RedactText(text string) string { return s.inResults.redact(text) }

// RedactJSON returns valid JSON without the secrets. It changes only the strings
// that hold one and the numbers that are one, so the JSON stays valid.
func (s Secrets) RedactJSON(value json.RawMessage) json.RawMessage {
	if len(s.secrets) == 0 && !bytes.Contains(value, []byte(tokenPrefix)) {
		return value
	}
	var redacted json.RawMessage
	source := string(value)
	copied := 0
	for start := 0; start < len(source); {
		end := start + tokenLength(source[start:])
		if replacement := s.redactToken(source[start:end]); replacement != nil {
			redacted = append(redacted, source[copied:start]...)
			redacted = append(redacted, replacement...)
			copied = end
		}
		start = end
	}
	if redacted == nil {
		return value
	}
	return append(redacted, source[copied:]...)
}

// tokenLength returns the length of the string or number that JSON text begins with, or else 1.
func tokenLength(text string) int {
	if text[0] != '"' {
		return max(len(text)-len(strings.TrimLeft(text, "0123456789+-.eE")), 1)
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

// redactToken returns what replaces a token, or nil if it holds no secret.
func (s Secrets) redactToken(token string) json.RawMessage {
	if len(token) < shortestSecret {
		return nil
	}
	if token[0] != '"' {
		if slices.Contains(s.secrets, token) {
			return text.Marshal(mark)
		}
		return nil
	}
	content := token[1 : len(token)-1]
	if strings.Contains(content, `\`) {
		content = rawjson.String(json.RawMessage(token))
	}
	if redacted := s.RedactText(content); redacted != content {
		return text.Marshal(redacted)
	}
	return nil
}
