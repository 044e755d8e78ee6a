package sqlite

import (
	"context"
	"errors"
)

// pool hands out connections, first come first served. It opens each when it is first needed.
type pool struct {
	uri string
	// check is called before each use and before connecting, since even connecting can create files.
	check func() error
	// free holds the connections that are not in use. It is closed with the pool.
	free chan *conn
}

func newPool(uri string, size int, check func() error) *pool {
	p := &pool{uri: uri, check: check, free: make(chan *conn, size)}
	for range size {
		p.free <- new(conn)
	}
	return p
}

func (p *pool) use(ctx context.Context, f func(*conn) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case c, open := <-p.free:
		if !open {
			return errClosed
		}
		defer func() { p.free <- c }()
		if err := p.check(); err != nil {
			return err
		}
		if err := c.connect(ctx, p.uri); err != nil {
			return err
		}
		return f(c)
	}
}

func (p *pool) close() (err error) {
	for range cap(p.free) {
		err = errors.Join(err, (<-p.free).close())
	}
	close(p.free)
	return err
}
