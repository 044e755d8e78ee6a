// Package dashboard lets a person watch the demo in a browser.
package dashboard

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"path/filepath"
	"sync"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/cli/internal/demo"
	"github.com/legion-go/legion/cli/internal/screen"
	"github.com/legion-go/legion/server"
	"github.com/legion-go/legion/store/sqlite"
)

// DefaultAddress is a free port that only this machine can reach.
const DefaultAddress = "127.0.0.1:0"

const (
	// timeToOpen is how long the story waits for a browser.
	timeToOpen = 30 * time.Second
	// lease is short, so that the dashboard's runtime looks for dead processes often.
	lease = 2 * time.Second
)

// Story runs the demo for a person who watches at url.
type Story func(url string) error

// Serve serves the dashboard of the demo's store in dir, and runs story once a browser
// has connected. It then goes on serving until ctx ends, and returns the story's error.
func Serve(ctx context.Context, dir string, listener net.Listener, stderr *screen.Screen, story Story) error {
	// The links sign in with this token, which lasts only as long as the dashboard.
	token := rand.Text()
	api, err := newServer(ctx, dir, token, stderr)
	if err != nil {
		return err
	}
	opened := make(chan struct{})
	listener = notifyingListener{Listener: listener, onAccept: sync.OnceFunc(func() { close(opened) })}
	serving, stop := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() { served <- api.Serve(serving, listener) }()

	url := "http://" + listener.Addr().String() + "/#token=" + token
	err = runWhenOpened(ctx, url, opened, stderr, story)
	stop()
	return errors.Join(err, <-served)
}

// newServer returns a server whose runtime defines no agent, so
// that it can store a decision but never carries a run on.
func newServer(ctx context.Context, dir, token string, stderr *screen.Screen) (*server.Server, error) {
	log := slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	rt, err := legion.Start(ctx, legion.Config{
		Store:  sqlite.New(filepath.Join(dir, demo.Database)),
		Logger: log,
		Lease:  lease,
	})
	if err != nil {
		return nil, err
	}
	api, err := server.New(rt, server.Options{Token: token, Logger: log})
	if err != nil {
		return nil, errors.Join(err, rt.Close())
	}
	return api, nil
}

func runWhenOpened(ctx context.Context, url string, opened <-chan struct{}, stderr *screen.Screen, story Story) error {
	firstPage := url + "/agents/" + demo.FirstAgentID
	stderr.Line("\nOpen %s to watch. The tour starts when you do, or in %v.", firstPage, timeToOpen)
	select {
	case <-opened:
	case <-time.After(timeToOpen):
	case <-ctx.Done():
		return ctx.Err()
	}
	err := story(url)
	if ctx.Err() != nil {
		return err
	}
	if err != nil {
		stderr.Line("\nThe tour did not go as written: %s", screen.Clean(err.Error()))
	}
	stderr.Line("\nThe dashboard stays at %s. Ctrl-C stops it.", url)
	<-ctx.Done()
	return err
}

// notifyingListener calls onAccept for each connection.
type notifyingListener struct {
	net.Listener
	onAccept func()
}

func (l notifyingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		l.onAccept()
	}
	return conn, err
}
