package toolresult

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/media"
	"github.com/legion-go/legion/internal/text"
)

const (
	plainText   = "text/plain"
	unknownType = "application/octet-stream"
)

// Content is what a tool produced: text in UTF-8, an image or another file.
type Content agent.File

// Identify says what data is, and decodes it if it is text. The declared media
// type and the name may be empty.
func Identify(data []byte, declared, name string) Content {
	mediaType := typeOf(data, media.Type(declared))
	if !media.IsText(mediaType) {
		return Content{Name: name, MediaType: mediaType, Data: data}
	}
	decoded, err := media.Decode(data, declared)
	if err != nil {
		// The call has taken effect, so a charset that nobody knows must not cost its result.
		return Identify(data, "", name)
	}
	return Content{Name: name, MediaType: plainText, Data: decoded}
}

// typeOf returns the media type of data. It trusts the declared type only where the data leaves
// doubt, since a program declares nothing, and servers give their default type to anything.
func typeOf(data []byte, declared string) string {
	sniffed := media.Type(http.DetectContentType(data))
	if strings.HasSuffix(declared, "/octet-stream") {
		declared = ""
	}
	switch {
	case len(data) == 0:
		return plainText
	case sniffed == media.PDF:
		return sniffed
	case isImage(declared) && isImage(sniffed):
		return sniffed // Providers refuse a JPEG that is called a PNG.
	case isImage(declared), declared == media.PDF:
		return declared
	case isUTF8Text(data):
		return plainText
	case media.IsText(declared) && sniffed == unknownType:
		return declared // UTF-16 with no byte-order mark looks like this.
	case media.IsText(declared):
		return sniffed
	case declared == "" && sniffed == unknownType && bytes.IndexByte(data, 0) < 0:
		return plainText // a log with a stray byte
	}
	return cmp.Or(declared, sniffed)
}

// isUTF8Text allows a NUL between items, as find -print0 writes, but not an archive's padding.
func isUTF8Text(data []byte) bool {
	return utf8.Valid(data) && !bytes.Contains(data, []byte{0, 0})
}

// isImage is false for SVG, which models read as text.
func isImage(mediaType string) bool {
	return strings.HasPrefix(mediaType, "image/") && !media.IsText(mediaType)
}

// IsText reports whether Data is text.
func (c Content) IsText() bool { return c.MediaType == plainText }

// IsImage reports whether Data is a picture.
func (c Content) IsImage() bool { return isImage(c.MediaType) }

// String returns the text, or else a note of what the content is.
func (c Content) String() string {
	switch {
	case c.IsText():
		return string(c.Data)
	case c.Name == "":
		return fmt.Sprintf("[%d bytes of %.100s]", len(c.Data), c.MediaType)
	}
	return fmt.Sprintf("[%.200q: %d bytes of %.100s]", c.Name, len(c.Data), c.MediaType)
}

// AttachTo adds the content to the images or the files of out.
func (c Content) AttachTo(out *agent.Output) {
	if c.IsImage() {
		out.Images = append(out.Images, agent.Image{MediaType: c.MediaType, Data: c.Data})
	} else {
		out.Files = append(out.Files, agent.File(c))
	}
}

// Output returns the result of a call that produced this content and nothing else.
func (c Content) Output() agent.Output {
	if c.IsText() {
		return agent.Output{Value: Value(c.Data)}
	}
	out := agent.Output{Value: text.Marshal(c.String())}
	c.AttachTo(&out)
	return out
}

// Printable returns text without what a text file may not hold: invalid UTF-8 and zero bytes.
func Printable(data []byte) []byte {
	return bytes.ReplaceAll(bytes.ToValidUTF8(data, []byte("\uFFFD")), []byte{0}, []byte("\uFFFD"))
}
