package main

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// Sequential scans are off so that a plan made on empty tables suits full ones.
const floorSetup = `
	CREATE TABLE heads (uid uuid PRIMARY KEY, epoch bigint NOT NULL, seq bigint NOT NULL) WITH (fillfactor = 50);
	CREATE TABLE journal (uid uuid, seq bigint, body bytea NOT NULL, PRIMARY KEY (uid, seq));
	SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
	SET jit = off; SET plan_cache_mode = force_generic_plan`

// A turn's first step creates its head, so a turn costs one commit a step and no other.
const floorCommit = `
	WITH batch AS (
		SELECT * FROM unnest($1::uuid[], $2::bigint[], $3::bigint[], $4::bytea[]) b (uid, epoch, seq, body)
	), created AS (
		INSERT INTO heads SELECT uid, epoch, seq FROM batch WHERE seq = 1
	), moved AS (
		UPDATE heads h SET seq = b.seq FROM batch b WHERE h.uid = b.uid AND h.epoch = b.epoch
		RETURNING b.uid, b.seq, b.body
	)
	INSERT INTO journal SELECT * FROM moved UNION ALL SELECT uid, seq, body FROM batch WHERE seq = 1`

var floorAudit = audit{
	finished: fmt.Sprintf(`SELECT count(*) FROM heads WHERE seq = %d`, turnSteps),
	steps:    fmt.Sprintf(`SELECT count(*) FROM journal WHERE length(body) >= %d`, stepBytes),
}

// floorEngine is the least that keeps a step durable and fenced: one
// connection, on which all steps that are ready share one statement.
type floorEngine struct {
	w         *workload
	conn      *pgx.Conn
	writes    chan floorWrite
	committer sync.WaitGroup
}

type floorWrite struct {
	uid       [16]byte
	epoch     int64
	seq       int64
	body      []byte
	committed chan error
}

func startFloor(ctx context.Context, address string, w *workload) (engine, error) {
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, floorSetup); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	e := &floorEngine{w: w, conn: conn, writes: make(chan floorWrite, 1024)}
	e.committer.Go(func() { e.commitAll(ctx) })
	return e, nil
}

func (e *floorEngine) turn(_ context.Context, n int) error {
	write := floorWrite{uid: uuid.Must(uuid.NewV7()), epoch: 1, committed: make(chan error, 1)}
	for step := 1; step <= e.w.steps; step++ {
		write.seq = int64(step)
		write.body = []byte(e.w.step(n, step))
		e.writes <- write
		if err := <-write.committed; err != nil {
			return err
		}
	}
	return nil
}

func (e *floorEngine) commitAll(ctx context.Context) {
	var batch []floorWrite
	for first := range e.writes {
		batch = append(batch[:0], first)
		for len(e.writes) > 0 {
			batch = append(batch, <-e.writes)
		}
		err := e.commit(ctx, batch)
		for _, write := range batch {
			write.committed <- err
		}
	}
}

func (e *floorEngine) commit(ctx context.Context, batch []floorWrite) error {
	n := len(batch)
	uids := make([][16]byte, n)
	epochs := make([]int64, n)
	seqs := make([]int64, n)
	bodies := make([][]byte, n)
	for i, write := range batch {
		uids[i] = write.uid
		epochs[i] = write.epoch
		seqs[i] = write.seq
		bodies[i] = write.body
	}
	tag, err := e.conn.Exec(ctx, floorCommit, uids, epochs, seqs, bodies)
	if err == nil && tag.RowsAffected() != int64(n) {
		err = fmt.Errorf("only %d of %d writes passed the fence", tag.RowsAffected(), n)
	}
	return err
}

func (e *floorEngine) close() error {
	close(e.writes)
	e.committer.Wait()
	return e.conn.Close(context.Background())
}
