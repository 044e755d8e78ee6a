package cli

import (
	"cmp"
	"log/slog"
	"net"
	"time"

	"github.com/legion-go/legion/cli/internal/demo"
	"github.com/legion-go/legion/cli/internal/screen"
	"github.com/legion-go/legion/server"
)

// timeToOpen is how long the tour waits for a browser.
const timeToOpen = 30 * time.Second

// listenForDashboard returns nil without --ui.
func (c *call) listenForDashboard(f demoFlags) (net.Listener, error) {
	if !f.ui {
		if f.listen != "" {
			return nil, usagef("--listen is the dashboard's address: add --ui")
		}
		return nil, nil
	}
	address := cmp.Or(f.listen, "127.0.0.1:0")
	// The links that the tour prints sign in, so it keeps to the addresses of a server with no token.
	if server.CheckListen(address, server.Options{NoToken: true}) != nil {
		return nil, usagef("--listen: %q must be a loopback address and a port, such as 127.0.0.1:7420", address)
	}
	listener, err := new(net.ListenConfig).Listen(c.ctx, "tcp", address)
	if err != nil {
		return nil, problemf(exitFailed, "%w: choose another address with --listen", err)
	}
	c.atEnd(func() error {
		_ = listener.Close() // The server has closed it, if it started.
		return nil
	})
	return listener, nil
}

// withDashboard plays the tour while the dashboard is served, and stays until Ctrl-C.
func (c *call) withDashboard(dir string, listener net.Listener, tour func(url string) error) error {
	board, err := demo.ServeDashboard(c.ctx, dir, listener, slog.New(slog.NewTextHandler(c.err, &slog.HandlerOptions{Level: slog.LevelError})))
	if err != nil {
		return err
	}
	c.atEnd(board.Close)
	c.err.Line("\nOpen %s to watch. The tour starts when you do, or in %v.", board.Start, timeToOpen)
	select {
	case <-board.Opened:
	case <-time.After(timeToOpen):
	case <-c.ctx.Done():
		return c.ctx.Err()
	}
	if err = tour(board.URL); c.ctx.Err() != nil {
		return err
	}
	if err != nil {
		c.err.Line("\nThe tour did not go as written: %s", screen.Clean(err.Error()))
	}
	c.err.Line("\nThe dashboard stays at %s. Ctrl-C stops it.", board.URL)
	<-c.ctx.Done()
	return err
}
