// Package media says which files are text, and decodes them.
package media

import (
	"fmt"
	"mime"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
