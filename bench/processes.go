package main

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/legion-go/legion/store/postgres"
)

// processes measures what one PostgreSQL does for each step, as the same turns are spread over more processes.
func (b *bench) processes(ctx context.Context) error {
	for _, count := range b.processCounts {
		_, err := withDatabase(ctx, b.server, contender{Kind: kindLegion}, func(db *database) (struct{}, error) {
			return struct{}{}, b.sampleProcesses(ctx, db, count)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) sampleProcesses(ctx context.Context, db *database, count int) error {
	const atOnce = 64
	each := order{Role: roleWorker, Address: db.address, Runs: b.shrunk(3200 / count), AtOnce: max(atOnce/count, 1)}
	var workers []*child
	for range count {
		c, err := startChild(ctx, each)
		if err != nil {
			return err
		}
		defer c.kill()
		if _, err := c.next(); err != nil {
			return err
		}
		workers = append(workers, c)
	}
	// By then every process has had a heartbeat, and so knows of the others.
	time.Sleep(2 * b.duration)
	_, startErr := advance(workers)
	idleFor := 3 * b.duration
	time.Sleep(idleFor)
	idleStatements, idleErr := advance(workers)

	notices, stopListening, err := countNotices(ctx, db)
	if err != nil {
		return err
	}
	defer stopListening()
	const walBytes = `SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint`
	walBefore, beforeErr := db.count(ctx, walBytes)
	began := time.Now()
	statements, runErr := advance(workers)
	took := time.Since(began)
	walAfter, afterErr := db.count(ctx, walBytes)
	connections, countErr := db.count(ctx, `SELECT count(*) FROM pg_stat_activity WHERE application_name = 'worker'`)
	if err := errors.Join(startErr, idleErr, beforeErr, runErr, afterErr, countErr); err != nil {
		return err
	}

	steps := float64(count * each.Runs * turnSteps)
	name := fmt.Sprintf("%d process(es): ", count)
	b.note(name+"steps/s", steps/took.Seconds())
	b.note(name+"statements for each step", float64(statements)/steps)
	b.note(name+"bytes of WAL for each step", float64(walAfter-walBefore)/steps)
	b.note(name+"notifications for each step", float64(notices.Load())/steps)
	b.note(name+"statements/s when idle", float64(idleStatements)/idleFor.Seconds())
	b.note(name+"connections", float64(connections))
	return db.expect(ctx, count*each.Runs, int(steps))
}

// advance has every worker go on to its next point, and returns the statements that they have sent since the last.
func advance(workers []*child) (statements int, err error) {
	for _, c := range workers {
		if err := c.goOn(); err != nil {
			return 0, err
		}
	}
	for _, c := range workers {
		n, err := c.next()
		if err != nil {
			return 0, err
		}
		statements += n.Statements
	}
	return statements, nil
}

// countNotices listens as a process does, and counts the notifications until stop is called.
func countNotices(ctx context.Context, db *database) (count *atomic.Int64, stop func(), err error) {
	// This is how the store names its channel.
	hash := fnv.New64a()
	hash.Write([]byte("legion public"))
	conn, err := pgx.Connect(ctx, db.address)
	if err != nil {
		return nil, nil, err
	}
	if _, err := conn.Exec(ctx, fmt.Sprintf("LISTEN legion_%x", hash.Sum64()>>1)); err != nil {
		return nil, nil, errors.Join(err, conn.Close(ctx))
	}
	ctx, stop = context.WithCancel(ctx)
	count = &atomic.Int64{}
	go func() {
		defer conn.Close(context.Background())
		for {
			if _, err := conn.WaitForNotification(ctx); err != nil {
				return
			}
			count.Add(1)
		}
	}()
	return count, stop, nil
}

// countingConn counts its writes. The driver makes one for each round trip.
type countingConn struct {
	net.Conn
	writes *atomic.Int64
}

func (c countingConn) Write(data []byte) (int, error) {
	c.writes.Add(1)
	return c.Conn.Write(data)
}

// serveWorker joins the database. It then tells its parent of its statements
// three times: when it is first told to go on, the second time, and after its turns.
func serveWorker(ctx context.Context, o order, p parent) error {
	config, err := pgxpool.ParseConfig(o.Address)
	if err != nil {
		return err
	}
	var writes atomic.Int64
	config.ConnConfig.RuntimeParams["application_name"] = "worker"
	config.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return countingConn{Conn: conn, writes: &writes}, err
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return err
	}
	w := newWorkload()
	e, err := startLegionOn(ctx, postgres.New(pool), w)
	if err != nil {
		return err
	}
	report := func() error { return p.tell(news{Statements: int(writes.Swap(0))}) }
	for range 3 {
		if err := report(); err != nil {
			return err
		}
		<-p.goOn
	}
	if err := errors.Join(repeat(ctx, o.AtOnce, times(o.Runs), newTurns(e, w)), w.check()); err != nil {
		return err
	}
	err = report()
	<-p.released
	return err
}
