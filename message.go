package legion

import (
	"context"
	"crypto/sha256"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/media"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/store"
)

// MessageOption adds to a message, or changes how it is sent.
type MessageOption func(*message)

type message struct {
	event.Message
	key, caller string
	via         store.Poster
}

// Key makes a message idempotent. Sent again to the same agent with the same
// key, from any process, it starts no second turn and gets the first one's
// reply. With other content it gets [ErrKeyReused]. A key lasts as long as its agent.
func Key(key string) MessageOption { return func(m *message) { m.key = key } }

// Metadata gives the turn values, such as the user that it acts for, which its
// tools read with [agent.CallFrom]. They are stored, and never shown to the model.
func Metadata(values map[string]string) MessageOption {
	return func(m *message) { m.Metadata = values }
}

// Images attaches pictures to a message.
func Images(images ...agent.Image) MessageOption {
	return func(m *message) { m.Images = append(m.Images, images...) }
}

// Files attaches documents to a message: PDFs and text. See [agent.File].
func Files(files ...agent.File) MessageOption {
	return func(m *message) { m.Files = append(m.Files, files...) }
}

// Caller names whose [RateLimit] a message counts against. Without one it counts against none.
func Caller(identity string) MessageOption { return func(m *message) { m.caller = identity } }

// Via stores a message through the application's own transaction, such as the
// Tx of a postgres store. The turn starts if and when that commits. Only Cast takes it.
func Via(tx store.Poster) MessageOption { return func(m *message) { m.via = tx } }

const mostIDLength = 1000

func idCharacters(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_-.:@", r)
	})
}

func checkID(id string, limit int) error {
	if id == "." || id == ".." {
		return refuse(ErrInvalid, "%q is not an agent id, since a URL's path cannot hold it: choose another", id)
	}
	if id == "" || len(id) > limit || !idCharacters(id) {
		return refuse(ErrInvalid, "%.140q is not an agent id: use 1 to %d letters, digits and _ - . : @", id, limit)
	}
	return nil
}

func (m *message) check(limit int) error {
	size := len(m.Content)
	for name, value := range m.Metadata {
		if size += len(name) + len(value); !utf8.ValidString(name) || !utf8.ValidString(value) {
			return refuse(ErrInvalid, "metadata %.64q is not valid UTF-8", name)
		}
	}
	for i, image := range m.Images {
		size += len(image.Data) + len(image.URL)
		if err := checkImage(image); err != nil {
			return refuse(ErrInvalid, "image %d %w", i+1, err)
		}
	}
	for _, file := range m.Files {
		size += len(file.Name) + len(file.MediaType) + len(file.Data)
	}
	switch {
	case size > limit:
		return refuse(ErrTooLarge, "the message is %d bytes, over the limit of %d", size, limit)
	case strings.TrimSpace(m.Content) == "" && len(m.Images)+len(m.Files) == 0:
		return refuse(ErrInvalid, "the message is empty")
	}
	return nil
}

func checkImage(image agent.Image) error {
	switch {
	case (len(image.Data) == 0) == (image.URL == ""):
		return errors.New("must have either data or a URL")
	case image.URL == "" && !strings.HasPrefix(image.MediaType, "image/"):
		return errors.New("needs a media type, such as image/png")
	case image.URL != "" && !strings.HasPrefix(image.URL, "https://") && !strings.HasPrefix(image.URL, "http://"):
		return errors.New("has a URL that is not http or https")
	}
	return nil
}

// digest returns a UUID that stands for the parts.
func digest(parts ...string) uuid.UUID {
	h := sha256.New()
	for _, part := range parts {
		sum := sha256.Sum256([]byte(part))
		h.Write(sum[:])
	}
	return uuid.NewHash(sha256.New(), uuid.Nil, h.Sum(nil), 8)
}

// post turns a message to h into what is stored.
func (h Handle) post(ctx context.Context, content string, options []MessageOption) (store.Post, *message, error) {
	set := &h.rt.settings
	m := &message{Message: event.Message{Content: content}}
	for _, apply := range options {
		apply(m)
	}
	if set.catalog.Get(h.name) == nil {
		return store.Post{}, nil, h.rt.errUndefined(h.name)
	}
	if err := m.check(set.Limits.MessageBytes); err != nil {
		return store.Post{}, nil, err
	}
	files, err := media.Clean(m.Files)
	if err != nil {
		return store.Post{}, nil, refuse(ErrInvalid, "%w", err)
	}
	m.Content, m.Files = text.Valid(content), files
	p := store.Post{UID: uuid.Must(uuid.NewV7()), ID: h.id, Name: h.name, Lane: store.Message, MaxUnread: set.Limits.UnreadMessages, Claim: true}
	// Every post has a key, so that the runtime itself can send it again when an answer is lost.
	if p.Key = p.UID; m.key != "" {
		p.Key, p.Digest = digest("message", m.key), digest(string(text.Marshal(m.Message)))
	}
	switch {
	case h.fresh && m.key != "":
		p.ID = digest("agent", h.name, m.key).String()
	case h.fresh:
		p.ID = p.UID.String()
	default:
		if err := checkID(h.id, set.Limits.IDLength); err != nil {
			return store.Post{}, nil, err
		}
	}
	if r := set.RateLimit; m.caller != "" && r.Turns+r.Tokens+r.RunningAgents > 0 {
		// An identity may be a secret, such as a token.
		p.Quota = store.Quota{Caller: digest("caller", m.caller).String(), Window: r.Window,
			Turns: int64(r.Turns), Tokens: int64(r.Tokens), Running: int64(r.RunningAgents)}
		if r.Tokens > 0 {
			m.Caller = p.Quota.Caller
		}
	}
	m.Trace = h.rt.telemetry.Accept(ctx, h.name, p.ID)
	p.Body = text.Marshal(m.Message)
	return p, m, nil
}
