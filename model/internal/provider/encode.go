package provider

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/encoded"
)

// A request is made by encoding each message by itself, once, and joining the pieces without reading them
// again. The SDK encodes only the rest of the request, with [Conversation] where the messages go.

// Conversation is the value to give an SDK for the field that holds the messages. It is never sent.
var Conversation = json.RawMessage(`"` + rand.Text() + `"`)

// Form says how an API takes a conversation.
type Form[Piece encoded.Piece] struct {
	// Name tells this form from all others. It includes any setting on which Encode depends.
	Name string
	IDs  IDRule
	// Encode encodes one message, which has been repaired.
	Encode func(encoded.Source) Piece
	// Join writes the value of the field that holds the messages.
	Join func(*Body, []Piece)
}

// Prepare has x send a history in place of [Conversation], and returns the pieces of its messages.
func (f Form[Piece]) Prepare(x *Exchange, history []agent.Message) []Piece {
	cache := encoded.CacheOf(x.ctx)
	body, pieces := f.body(cache, history)
	x.conversation = body
	x.conversationAgain = func() *Body {
		again, _ := f.body(cache, history)
		return again
	}
	return pieces
}

func (f Form[Piece]) body(cache *encoded.Cache, history []agent.Message) (*Body, []Piece) {
	repairAndEncode := func(source encoded.Source) Piece {
		source.Tool = repairName(source.Tool)
		source.ToolCalls = repairCalls(source.ToolCalls)
		return f.Encode(source)
	}
	// Most messages are one chunk, with one of punctuation before it.
	body := &Body{chunks: make([]chunk, 0, 2*len(history)+2)}
	pieces := make([]Piece, 0, len(history)+1)
	for source := range repair(history, f.IDs) {
		source.Form = f.Name
		source.Message = body.withStandIns(source.Message)
		pieces = append(pieces, encoded.Get(cache, source, repairAndEncode))
	}
	f.Join(body, pieces)
	return body, pieces
}

// withConversation returns a copy of the SDK's request that has the messages in place of [Conversation].
func (x *Exchange) withConversation(req *http.Request) (*http.Request, error) {
	fromSDK, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	before, after, found := bytes.Cut(fromSDK, Conversation)
	if !found {
		return nil, errors.New("the SDK's request has no place for the conversation")
	}
	req = req.Clone(req.Context())
	// The transport asks for the body again if a connection is closed under a request that it has not begun.
	req.GetBody = func() (io.ReadCloser, error) {
		body := x.conversationAgain()
		body.wrap(before, after)
		return io.NopCloser(body), nil
	}
	x.conversation.wrap(before, after)
	req.ContentLength = x.conversation.size()
	req.Body = io.NopCloser(x.conversation)
	return req, nil
}

// SizeOf returns how many bytes some parts hold.
func SizeOf(parts []json.RawMessage) (size int) {
	for _, part := range parts {
		size += len(part)
	}
	return size
}

// Splice returns a piece of JSON between two others.
func Splice(before string, piece json.RawMessage, after string) json.RawMessage {
	return slices.Concat([]byte(before), piece, []byte(after))
}

// CutText cuts text after about n bytes, where a character ends. A stored
// layout may no longer fit its text, which is then still sent whole.
func CutText(text string, n int) (before, after string) {
	n = min(max(n, 0), len(text))
	for n < len(text) && !utf8.RuneStart(text[n]) {
		n++
	}
	return text[:n], text[n:]
}
