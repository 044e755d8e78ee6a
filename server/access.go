package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"

	"github.com/legion-go/legion"
)

// Access is what a request wants to do, for [Options.Authorize] to judge.
type Access struct {
	Action Action
	// Agent is the name of a definition: the one that a message is for, that a list
	// is limited to, or that AgentID runs under. It is empty if there is no such agent.
	Agent string
	// AgentID is the agent that is acted on, or that deliveries are limited to. It
	// is empty for a message that starts a conversation with a generated id.
	AgentID string
	// Name is that of the signal for [Signal], the call's key for [Complete],
	// and that of the schedule for [Schedules] if the path has one.
	Name string
}

// Action is a kind of [Access]. Later versions may add more: refuse those that you do not know.
type Action string

const (
	// Send posts a message, or starts a workflow.
	Send Action = "send"
	// SetMetadata gives a message metadata, which tools trust. It is asked about after Send.
	SetMetadata Action = "set_metadata"
	// Read reads or follows one agent: its state, replies, journal and events.
	Read Action = "read"
	// Connect opens a WebSocket. Each subscription on it is a Read.
	Connect Action = "connect"
	// Describe reads the OpenAPI document.
	Describe Action = "describe"
	// List lists agents or their definitions.
	List Action = "list"
	// Decide settles a request: an approval, a question or a call in doubt.
	Decide Action = "decide"
	// Manage recovers, resumes, cancels, forks or deletes an agent. A fork
	// that chooses its new id is asked about once for each of the two.
	Manage Action = "manage"
	// Signal sends a signal to a workflow or a conversation.
	Signal Action = "signal"
	// Complete posts the result of a call. The request names no agent, and a call's key is no secret.
	Complete Action = "complete"
	// Schedules reads, adds, pauses, resumes, runs or removes schedules.
	// Whoever may do that can have any message sent to any agent.
	Schedules Action = "schedules"
	// Deliveries lists the outbox or retries a delivery.
	Deliveries Action = "deliveries"
	// Inspect reads the metrics, or the state of the cluster, which names hosts and running agents.
	Inspect Action = "inspect"

	// public routes need no credentials.
	public Action = ""
)

// allowsChatToken reports whether the chat token can be used for a.
func (a Action) allowsChatToken() bool {
	return a == Send || a == Read || a == Connect || a == Describe
}

// ErrUnauthenticated, from [Options.Authorize], refuses a request with 401 in place of 403.
var ErrUnauthenticated = errors.New("not signed in")

// role is what a request's token allows. It is zero on a public route, and when
// [Options.Authorize] decides.
type role int

const (
	// roleAll is that of the full token, and of every caller of a server with no token.
	roleAll role = iota + 1
	// roleChat is that of the chat token.
	roleChat
)

// authenticate finds out who is calling, and sets the exchange's role.
// It needs nothing from the request but its headers.
func (x *exchange) authenticate(action Action) error {
	options := &x.s.options
	switch {
	case options.NoToken:
		x.role = roleAll
		return checkLocal(x.r)
	case action == public:
		return nil
	case options.Authorize != nil:
		return x.checkSameSite(action)
	}
	switch token := bearerToken(x.r); {
	case matchesSecret(token, options.Token):
		x.role = roleAll
	case matchesSecret(token, options.ChatToken):
		x.role = roleChat
	default:
		return kindUnauthenticated.errorf("send a valid token in the header Authorization: Bearer TOKEN")
	}
	return nil
}

// authorize returns nil if the caller may have this access.
func (x *exchange) authorize(a Access) error {
	switch x.role {
	case roleAll:
		return nil
	case roleChat:
		return x.authorizeChat(a)
	}
	return x.askApplication(a)
}

// askApplication puts an access to [Options.Authorize], and turns its answer into one for the client.
func (x *exchange) askApplication(a Access) error {
	// A message names its definition itself. Other requests may give only an id.
	isMessage := a.Action == Send || a.Action == SetMetadata
	onlyID := a.Agent == "" && a.AgentID != ""
	if onlyID && !isMessage {
		var err error
		if a.Agent, err = x.definitionOf(a.AgentID); err != nil {
			return err
		}
	}
	switch err := x.s.options.Authorize(x.r, a); {
	case err == nil, errors.Is(err, legion.ErrUnavailable):
		return err
	case errors.Is(err, ErrUnauthenticated):
		return kindUnauthenticated.errorf("sign in first")
	default:
		x.s.log.Debug("Authorize refused a request", append(x.logFields(), "action", a.Action, "error", err)...)
		return kindForbidden.errorf("you may not do this (%s)", a.Action)
	}
}

// definitionOf returns the name of an agent's definition, or "" if there is no such agent.
// That is no error here, since only a caller who is authorized may learn of it.
func (x *exchange) definitionOf(id string) (string, error) {
	found, err := x.lookup(id)
	if errors.Is(err, legion.ErrNotFound) || errors.Is(err, legion.ErrInvalid) {
		return "", nil
	}
	return found.Agent, err
}

// lookup reads an agent's summary, and gives up if the store goes down.
func (x *exchange) lookup(id string) (found legion.Summary, err error) {
	err = x.s.outages.guard(x.r.Context(), func(ctx context.Context) (err error) {
		found, err = x.s.rt.Lookup(ctx, id)
		return err
	})
	return found, err
}

// matchesSecret reports whether given is the secret, which must not be empty. It compares
// digests, so that the time it takes tells nothing of the secret, not even its length.
func matchesSecret(given, secret string) bool {
	givenSum := sha256.Sum256([]byte(given))
	secretSum := sha256.Sum256([]byte(secret))
	return subtle.ConstantTimeCompare(givenSum[:], secretSum[:]) == 1 && secret != ""
}

// tokenProtocol begins the WebSocket subprotocol in which a browser sends its token,
// since a browser's WebSocket can set no other header.
const tokenProtocol = "legion.bearer."

// bearerToken returns the token that a request carries, or "".
func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	for _, protocol := range headerList(r, "Sec-WebSocket-Protocol") {
		if encoded, ok := strings.CutPrefix(protocol, tokenProtocol); ok {
			if token, err := base64.RawURLEncoding.DecodeString(encoded); err == nil {
				return string(token)
			}
		}
	}
	return ""
}

// checkSameSite keeps another site's page from acting with a user's cookies.
func (x *exchange) checkSameSite(action Action) error {
	r := *x.r
	if action == Connect || r.Header.Get("Upgrade") != "" {
		// A handshake is a GET, but browsers let any page read what follows it.
		r.Method = http.MethodPost
	}
	if x.s.origins.Check(&r) != nil {
		return kindForeign.errorf("a page of another site made this request: " +
			"add its origin to the server's TrustedOrigins")
	}
	return nil
}
