package demo

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net"
	"path/filepath"
	"sync"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/server"
	"github.com/legion-go/legion/store/sqlite"
)

// Dashboard shows the demo's runs while they are played. Its runtime defines no
// agent, so it can store a decision but never carries a run on.
type Dashboard struct {
	// URL is the first screen, and Start the page of the first act.
	// Both sign in, with a token that lasts as long as the dashboard.
	URL, Start string
	// Opened is closed when the first client connects.
	Opened <-chan struct{}
	stop   context.CancelFunc
	served chan error
}

// ServeDashboard serves the store in dir on l, until Close.
func ServeDashboard(ctx context.Context, dir string, l net.Listener, log *slog.Logger) (*Dashboard, error) {
	// A short lease has it look for dead processes often.
	rt, err := legion.Start(ctx, legion.Config{Store: sqlite.New(filepath.Join(dir, Database)), Logger: log, Lease: 2 * time.Second})
	if err != nil {
		return nil, err
	}
	token := rand.Text()
	api, err := server.New(rt, server.Options{Token: token, Logger: log})
	if err != nil {
		_ = rt.Close()
		return nil, err
	}
	opened := make(chan struct{})
	link := "http://" + l.Addr().String() + "/#token=" + token
	d := &Dashboard{URL: link, Opened: opened, served: make(chan error, 1)}
	d.Start = d.URL + "/agents/" + plays[0].id
	ctx, d.stop = context.WithCancel(ctx)
	go func() { d.served <- api.Serve(ctx, doorbell{l, sync.OnceFunc(func() { close(opened) })}) }()
	return d, nil
}

// Close stops the server, and lets go of the store.
func (d *Dashboard) Close() error {
	d.stop()
	return <-d.served
}

type doorbell struct {
	net.Listener
	ring func()
}

func (d doorbell) Accept() (net.Conn, error) {
	conn, err := d.Listener.Accept()
	if err == nil {
		d.ring()
	}
	return conn, err
}

// beat is how long the story stops before each process, for someone who watches. The page looks every two seconds.
const beat = 3500 * time.Millisecond
