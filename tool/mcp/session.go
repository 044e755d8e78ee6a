package mcp

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// dialer makes links to one server, and knows the secrets to keep out of errors.
type dialer interface {
	dial() (link, error)
	RedactError(error) error
}

// link carries one session. It reports on each call to the [delivery] in its context.
type link interface {
	sdk.Transport
	// sound reports that the link is known to be working still.
	sound() bool
	// hangUp fails the writes that are waiting.
	hangUp()
	// release frees the link. It returns what is known of how the server ended,
	// or "", and may be called again.
	release() string
}

// session is one conversation with the server, and for a command one process.
type session struct {
	client *sdk.ClientSession
	link   link
	// usable ends when the session is retired: it takes no more calls, and closes after its last.
	usable context.Context
	retire context.CancelFunc
}

func open(ctx, life context.Context, d dialer) (*session, error) {
	link, err := d.dial()
	if err != nil {
		return nil, err
	}
	client, err := sdk.NewClient(&sdk.Implementation{Name: "legion", Version: "1"}, &sdk.ClientOptions{
		// No roots, sampling or elicitation. Above all, no sending a call again with more input.
		Capabilities:   &sdk.ClientCapabilities{},
		MultiRoundTrip: &sdk.MultiRoundTripOptions{Disabled: true},
	}).Connect(ctx, link, nil)
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		return nil, withEnding(err, link.release())
	}
	s := &session{client: client, link: link}
	s.usable, s.retire = context.WithCancel(life)
	return s, nil
}

func (s *session) closeWhenRetired(life context.Context) {
	// Closing the client waits for its writes, which a stuck server would hold up.
	defer context.AfterFunc(life, s.link.hangUp)()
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
