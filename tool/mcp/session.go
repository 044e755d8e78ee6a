package mcp

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/legion-go/legion/internal/redact"
)

// dialer makes links to one server, and knows the secrets to keep out of what it says.
type dialer interface {
	dial() (link, error)
	secrets() redact.Secrets
}

// link carries one session. It reports on each call to the [callTrace] in its context.
type link interface {
	sdk.Transport
	// working reports that the link is known to be working still.
	working() bool
	// abortWrites fails the writes that are waiting.
	abortWrites()
	// killAt kills the server at the deadline. It returns false if the link cannot kill its server.
	killAt(deadline time.Time) bool
	// release frees the link. It returns what is known of how the server ended,
	// or "", and may be called again.
	release() string
}

// session is one connection to the server, and for a command one process.
type session struct {
	client *sdk.ClientSession
	link   link
	// listed are the server's tools when the session began.
	listed []*sdk.Tool
	// usable ends when the session is retired: it takes no more calls, and closes after its last.
	usable context.Context
	retire context.CancelFunc
}

// open starts a session within ctx. The session then lasts until it is retired or lifetime ends.
func open(ctx, lifetime context.Context, d dialer) (*session, error) {
	link, err := d.dial()
	if err != nil {
		return nil, fmt.Errorf("cannot connect: %w", err)
	}
	client, err := sdk.NewClient(&sdk.Implementation{Name: "legion", Version: "1"}, &sdk.ClientOptions{
		// No roots, sampling or elicitation. Above all, no sending a call again with more input.
		Capabilities:   &sdk.ClientCapabilities{},
		MultiRoundTrip: &sdk.MultiRoundTripOptions{Disabled: true},
	}).Connect(ctx, link, nil)
	if err != nil {
		return nil, withEnding(fmt.Errorf("cannot connect: %w", cmp.Or(context.Cause(ctx), err)), link.release())
	}
	s := &session{client: client, link: link}
	// Every session lists the tools, since the SDK learns from that which arguments also go in headers.
	for tool, err := range client.Tools(ctx, nil) {
		if err != nil {
			link.abortWrites()
			_ = client.Close()
			link.release()
			return nil, fmt.Errorf("cannot list its tools: %w", cmp.Or(context.Cause(ctx), err))
		}
		s.listed = append(s.listed, tool)
	}
	s.usable, s.retire = context.WithCancel(lifetime)
	return s, nil
}

func (s *session) closeWhenRetired(lifetime context.Context) {
	// Closing the client waits for its writes, which a stuck server would hold up.
	stopWatching := context.AfterFunc(lifetime, s.link.abortWrites)
	defer stopWatching()
	var watcher sync.WaitGroup
	watcher.Go(func() {
		_ = s.client.Wait() // the calls that it broke report the error
		s.retire()
	})
	<-s.usable.Done()
	_ = s.client.Close()
	s.link.release()
	watcher.Wait()
}

func withEnding(err error, ending string) error {
	if ending == "" {
		return err
	}
	return fmt.Errorf("%w (the server ended with %s)", err, ending)
}
