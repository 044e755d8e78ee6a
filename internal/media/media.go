// Package media says which files are text, and decodes them.
package media

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/text"
)

// PDF is the media type of a PDF file.
const PDF = "application/pdf"

// Type returns a media type in lower case and without its parameters.
func Type(contentType string) string {
	mediaType, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// textFormats are the subtypes and suffixes that mean text outside of "text/".
var textFormats = []string{
	"json", "ndjson", "jsonl", "xml", "yaml", "toml", "csv", "sql", "graphql",
	"javascript", "typescript", "sh", "www-form-urlencoded",
}

// IsText reports whether content of this type is text.
func IsText(contentType string) bool {
	kind, format, _ := strings.Cut(Type(contentType), "/")
	if _, suffix, found := strings.Cut(format, "+"); found {
		format = suffix
	}
	return kind == "text" || slices.Contains(textFormats, strings.TrimPrefix(format, "x-"))
}

// Decode converts text to UTF-8 from the encoding that its byte-order mark or
// its type's charset declares. Text that declares none is returned as it is.
func Decode(data []byte, contentType string) ([]byte, error) {
	var declared transform.Transformer = transform.Nop
	if _, parameters, _ := mime.ParseMediaType(contentType); parameters["charset"] != "" {
		encoding, err := htmlindex.Get(parameters["charset"])
		if err != nil {
			return nil, fmt.Errorf("its charset %.40q is not known", parameters["charset"])
		}
		declared = encoding.NewDecoder()
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(declared), data)
	return decoded, err
}

// Clean returns files as a model gets them: each with a type that has no
// parameters, and text in UTF-8. Text in an encoding that nothing declares is
// an error, since a guess could change what it says.
func Clean(files []agent.File) ([]agent.File, error) {
	cleaned := slices.Clone(files)
	for i := range cleaned {
		if err := clean(&cleaned[i]); err != nil {
			return nil, fmt.Errorf("file %d (%.100q): %w", i+1, files[i].Name, err)
		}
	}
	return cleaned, nil
}

func clean(file *agent.File) (err error) {
	declared := file.MediaType
	file.Name = text.Valid(file.Name)
	file.MediaType = text.Valid(Type(declared))
	if !strings.Contains(file.MediaType, "/") {
		return errors.New("it needs a media type, such as application/pdf or text/plain")
	}
	if !IsText(declared) {
		return nil
	}
	if file.Data, err = Decode(file.Data, declared); err != nil {
		return err
	}
	// Text in UTF-16 can pass for UTF-8, but has zero bytes.
	if !utf8.Valid(file.Data) || bytes.IndexByte(file.Data, 0) >= 0 {
		return fmt.Errorf("it is not UTF-8 text: save it as UTF-8, "+
			"or name its encoding, as in \"%s; charset=windows-1252\"", file.MediaType)
	}
	return nil
}

// InlineText writes a message's text files into its content, for an API that has
// no form of its own for them.
func InlineText(m agent.Message) agent.Message {
	files := m.Files
	m.Files = nil
	for _, file := range files {
		if !IsText(file.MediaType) {
			m.Files = append(m.Files, file)
			continue
		}
		if m.Content != "" {
			m.Content += "\n\n"
		}
		m.Content += fmt.Sprintf("<file name=%q type=%q>\n%s\n</file>", file.Name, file.MediaType, file.Data)
	}
	return m
}
