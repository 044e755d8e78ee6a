package provider

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/media"
)

// Body is the JSON of a request, as a list of chunks that are never copied together.
// Reading it lets go of each chunk, so a request that waits for its reply holds none.
type Body struct {
	chunks []chunk
	// media holds the data of the images and PDFs, by the number in their stand-in.
	media [][]byte
	// punctuation holds the text that has been added since the last chunk, and room for more.
	punctuation []byte
	// unread is what is left of the chunk, or the part of one, that is being read.
	unread []byte
	// scratch holds that part, if it is of an image or a PDF.
	scratch []byte
}

type chunk struct {
	data []byte
	// isMedia reports that data is sent in base64.
	isMedia bool
}

// Text adds punctuation, or other JSON that the adapter has written itself.
func (b *Body) Text(text string) {
	const room = 1024
	if cap(b.punctuation)-len(b.punctuation) < len(text) {
		b.punctuation = slices.Grow(b.punctuation, room)
	}
	b.punctuation = append(b.punctuation, text...)
}

// endText makes a chunk of the text that has been added.
func (b *Body) endText() {
	b.chunks = append(b.chunks, chunk{data: b.punctuation})
	b.punctuation = b.punctuation[len(b.punctuation):]
}

// Add adds a part of a piece, with the images and PDFs in place of their stand-ins.
func (b *Body) Add(part []byte) {
	b.endText()
	for len(b.media) > 0 {
		before, after, found := bytes.Cut(part, []byte(standInPrefix))
		if !found {
			break
		}
		number, _ := strconv.Atoi(string(after[:standInDigits]))
		b.chunks = append(b.chunks, chunk{data: before}, chunk{data: b.media[number], isMedia: true})
		part = after[standInDigits:]
	}
	b.chunks = append(b.chunks, chunk{data: part})
}

// List adds a JSON array, and calls add for each of its items.
func List[Item any](b *Body, items []Item, add func(Item)) {
	b.Text("[")
	for i, item := range items {
		if i > 0 {
			b.Text(",")
		}
		add(item)
	}
	b.Text("]")
}

// Array adds a JSON array of parts.
func (b *Body) Array(parts []json.RawMessage) {
	List(b, parts, func(part json.RawMessage) { b.Add(part) })
}

// An image or a PDF is encoded as a few bytes that stand in for it, and is put into base64 only while it is sent.
// Its piece is then small, and it is never in memory twice. In base64, a stand-in is a prefix and a number.
// The prefix is random and is never sent, so no message can hold it. Both lengths are multiples of four.
var standInPrefix = rand.Text()[:24]

const standInDigits = 8

// withStandIns returns m with stand-ins for its images and PDFs, whose data the body keeps.
func (b *Body) withStandIns(m agent.Message) agent.Message {
	m.Images = slices.Clone(m.Images)
	for i, image := range m.Images {
		if image.URL == "" {
			m.Images[i].Data = b.standInFor(image.Data)
		}
	}
	m.Files = slices.Clone(m.Files)
	for i, file := range m.Files {
		if file.MediaType == media.PDF {
			m.Files[i].Data = b.standInFor(file.Data)
		}
	}
	return m
}

func (b *Body) standInFor(data []byte) []byte {
	spelled := fmt.Sprintf("%s%0*d", standInPrefix, standInDigits, len(b.media))
	b.media = append(b.media, data)
	standIn, _ := base64.StdEncoding.DecodeString(spelled) // Letters and digits, in fours, always decode.
	return standIn
}

// wrap puts the body between two texts.
func (b *Body) wrap(before, after []byte) {
	b.Add(after)
	b.unread = before
}

// size returns how many bytes there are to read.
func (b *Body) size() int64 {
	size := len(b.unread)
	for _, c := range b.chunks {
		if c.isMedia {
			size += base64.StdEncoding.EncodedLen(len(c.data))
		} else {
			size += len(c.data)
		}
	}
	return int64(size)
}

func (b *Body) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(b.unread) > 0 {
			copied := copy(p[n:], b.unread)
			b.unread = b.unread[copied:]
			n += copied
		} else if len(b.chunks) > 0 {
			b.takeNext()
		} else {
			*b = Body{}
			return n, io.EOF
		}
	}
	return n, nil
}

// takeNext moves the next chunk, or the next part of an image or a PDF, into unread.
func (b *Body) takeNext() {
	// A multiple of three bytes needs no padding in base64.
	const mediaPart = 3 << 13
	next := &b.chunks[0]
	b.unread = next.data
	var rest []byte
	if next.isMedia {
		end := min(len(next.data), mediaPart)
		b.scratch = base64.StdEncoding.AppendEncode(b.scratch[:0], next.data[:end])
		b.unread = b.scratch
		rest = next.data[end:]
	}
	next.data = rest
	if len(rest) == 0 {
		b.chunks = b.chunks[1:]
	}
}
