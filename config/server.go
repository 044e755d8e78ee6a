package config

import (
	"cmp"
	"net"
	"os"
	"strconv"
	"strings"

	doc "github.com/legion-go/legion/config/internal/document"
	"github.com/legion-go/legion/internal/redact"
)

// Server is how to serve the HTTP API. Its rate limit is part of [File.Base].
type Server struct {
	// Listen is a host and a port. Default 127.0.0.1:7420.
	Listen string
	// Token can do everything, and ChatToken can only chat. Either may be "".
	Token, ChatToken string
	// NoToken reports that the file says token: none. Both tokens are then "".
	NoToken bool
	// CallerHeader is the request header that names the caller, or "".
	CallerHeader string
}

// Server returns the server section.
func (f *File) Server() (Server, error) {
	b := f.newBuilder(os.LookupEnv)
	return result(b, b.server())
}

func (b *builder) server() Server {
	k := &b.keys.Server
	s := Server{Listen: cmp.Or(b.trimmed(k.Listen), "127.0.0.1:7420"), CallerHeader: b.trimmed(k.CallerHeader)}
	s.Token, s.NoToken = b.token(k.Token, "token", "LEGION_TOKEN")
	s.ChatToken, _ = b.token(k.ChatToken, "chat_token", "LEGION_CHAT_TOKEN")
	_, port, _ := net.SplitHostPort(s.Listen)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		b.Fail(k.Listen.At, `write a host and a port, as in "127.0.0.1:7420", or ":7420" for every interface`)
	}
	if s.Token != "" && s.Token == s.ChatToken {
		b.Fail(k.ChatToken.At, "it is the same as token, so it could do everything: use another")
	}
	if s.NoToken && s.ChatToken != "" {
		b.Fail(k.Token.At, "it is none, so the chat token would keep nobody from anything: remove one of the two")
	}
	return s
}

// trimmed returns a value without the space around it. One from a file
// of secrets often ends in a newline, which no header can hold.
func (b *builder) trimmed(k doc.Text) string { return strings.TrimSpace(k.Get(b.Reader)) }

// token returns the token that a key gives, or else a variable. It reports whether the key says none.
func (b *builder) token(k doc.Text, key, variable string) (token string, none bool) {
	written := b.trimmed(k)
	if strings.EqualFold(written, "none") {
		return "", true
	}
	if redact.IsSwitch(written) {
		b.Fail(k.At, "it reads as a switch, but would be a token that anyone can guess: "+
			"write %s: none to have no such token, or else a long random text, or remove the key", key)
		return "", false
	}
	if written != "" || b.onlyChecking() {
		return written, false
	}
	value, set := b.Lookup(variable)
	value = strings.TrimSpace(value)
	switch {
	case strings.EqualFold(value, "none"):
		b.Fail(doc.At{}, "%s is none, which only the file can say: write server: {%s: none}", variable, key)
	case redact.IsSwitch(value):
		b.Fail(doc.At{}, "%s reads as a switch, but would be a token that anyone can guess: "+
			"give it a long random text, or unset it. To have no such token, write server: {%s: none}", variable, key)
	case set && value == "" && !k.Given():
		// A secret has most likely failed to arrive, and no client would be let in.
		b.Fail(doc.At{}, "%s is set but empty: give it a token, or unset it", variable)
	}
	return value, false
}
