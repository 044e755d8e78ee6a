package postgres

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// statement is one SQL statement, with what to do with each row of its result.
//
// It does not go through the pool's query mode: some modes break behind a
// pooler, and others take two round trips or send bytes as hexadecimal text.
type statement struct {
	sql  string
	args []any
	row  func(pgx.Rows) error
	// adHoc marks a query that is planned on each run, and not inside one of our functions.
	adHoc bool
	// writes marks a statement that may write, and so must not succeed before the standby has its commit.
	writes bool
	// limit, unless it is zero, replaces the server's timeouts.
	limit time.Duration
	// forgetRows is called before the statement is sent again. It is nil if row may be given the same rows twice.
	forgetRows func()
	// onLargeRow, unless nil, is called for each row that is larger than maxKeptBuffer.
	onLargeRow func()
}

// preferIndexes does for an ad hoc query what [plans] does for a function.
const preferIndexes = `SELECT set_config('enable_seqscan', 'off', true),
	set_config('enable_bitmapscan', 'off', true), set_config('jit', 'off', true)`

// notInTransaction is the TxStatus of a connection that has no transaction open.
const notInTransaction = 'I'

var binaryFormat = []int16{pgx.BinaryFormatCode}

func scanInto(values ...any) func(pgx.Rows) error {
	return func(rows pgx.Rows) error { return rows.Scan(values...) }
}

// runInTx runs the statement in tx. Its two round trips, to describe and to execute, are safe
// behind a pooler, which keeps a transaction on one server connection.
func (st statement) runInTx(ctx context.Context, tx pgx.Tx) error {
	rows, err := tx.Query(ctx, st.sql, append([]any{pgx.QueryExecModeDescribeExec}, st.args...)...)
	if err != nil {
		return err
	}
	return st.read(rows)
}

// run makes the statement a READ COMMITTED transaction of its own, in one round trip.
// A statement that writes may return [errCommitWarned].
func (st statement) run(ctx context.Context, conn *pgx.Conn) error {
	traits, err := traitsOf(ctx, conn)
	if err != nil {
		return err
	}
	prepare := traits.keepsStatements && !st.adHoc && st.limit == 0
	if traits.readCommitted && prepare {
		return st.runPrepared(ctx, conn)
	}
	var batch pgconn.Batch
	preludes := 0 // This counts the statements ahead of ours, whose results are skipped.
	if !traits.readCommitted {
		batch.ExecParams("BEGIN ISOLATION LEVEL READ COMMITTED", nil, nil, nil, nil)
		preludes++
	}
	if st.limit > 0 {
		batch.ExecParams(replaceTimeouts(st.limit), nil, nil, nil, nil)
		preludes++
	}
	if st.adHoc {
		batch.ExecParams(preferIndexes, nil, nil, nil, nil)
		preludes++
	}
	if err := st.queue(ctx, conn, &batch, prepare); err != nil {
		return err
	}
	if !traits.readCommitted {
		batch.ExecParams("COMMIT", nil, nil, nil, nil)
	}

	results := conn.PgConn().ExecBatch(ctx, &batch)
	for i := 0; i <= preludes && results.NextResult(); i++ {
		if i == preludes {
			err = st.read(pgx.RowsFromResultReader(conn.TypeMap(), results.ResultReader()))
		} else {
			_, _ = results.ResultReader().Close() // results.Close reports it too.
		}
	}
	return st.finish(ctx, conn, err, results.Close)
}

// finish calls readRest, which reads the answer to the commit. readErr is the error of reading the rows.
func (st statement) finish(ctx context.Context, conn *pgx.Conn, readErr error, readRest func() error) (err error) {
	if st.writes {
		err = hearingNotices(conn, readRest)
	} else {
		err = readRest()
	}
	err = cmp.Or(readErr, err)
	if err != nil {
		tidy(ctx, conn, err)
	}
	return err
}

// runPrepared is the usual case of run, where the statement is prepared and needs none around it.
func (st statement) runPrepared(ctx context.Context, conn *pgx.Conn) error {
	description, err := conn.Prepare(ctx, st.sql, st.sql)
	if err != nil {
		return err
	}
	buffer := takeBuffer()
	defer buffer.release()
	values, err := buffer.encode(conn.TypeMap(), description.ParamOIDs, st.args)
	if err != nil {
		return err
	}
	// Unlike a plain call, a pipeline lets the rows be read apart from the answer to the commit.
	pipeline := conn.PgConn().StartPipeline(ctx)
	pipeline.SendQueryStatement(description, values, binaryFormat, binaryFormat)
	var result any
	err = pipeline.Sync()
	if err == nil {
		result, err = pipeline.GetResults()
	}
	if reader, hasRows := result.(*pgconn.ResultReader); hasRows && err == nil {
		err = st.read(pgx.RowsFromResultReader(conn.TypeMap(), reader))
	}
	return st.finish(ctx, conn, err, pipeline.Close)
}

// queue adds the statement to batch. With prepare, it uses a prepared statement, which the connection keeps.
func (st statement) queue(ctx context.Context, conn *pgx.Conn, batch *pgconn.Batch, prepare bool) (err error) {
	description := &pgconn.StatementDescription{}
	if prepare {
		description, err = conn.Prepare(ctx, st.sql, st.sql)
	} else {
		description.ParamOIDs = column(st.args, typeOf)
	}
	if err != nil {
		return err
	}
	buffer := takeBuffer()
	defer buffer.release()
	values, err := buffer.encode(conn.TypeMap(), description.ParamOIDs, st.args)
	if err != nil {
		return err
	}
	if prepare {
		batch.ExecStatement(description, values, binaryFormat, binaryFormat)
	} else {
		batch.ExecParams(st.sql, values, description.ParamOIDs, binaryFormat, binaryFormat)
	}
	return nil
}

func (st statement) read(rows pgx.Rows) error {
	defer rows.Close()
	for st.row != nil && rows.Next() {
		if st.onLargeRow != nil && sizeOf(rows.RawValues()) > maxKeptBuffer {
			st.onLargeRow()
		}
		if err := st.row(rows); err != nil {
			return err
		}
	}
	rows.Close()
	return rows.Err()
}

// tidy leaves a connection on which a statement failed either usable or closed.
func tidy(ctx context.Context, conn *pgx.Conn, failure error) {
	e, fromServer := errors.AsType[*pgconn.PgError](failure)
	if !fromServer || conn.IsClosed() {
		return
	}
	// These codes mean that a prepared statement is gone or out of date. A new connection prepares it again.
	if e.Code == invalidStatementName || e.Code == featureNotSupported {
		conn.Close(ctx)
		return
	}
	if conn.PgConn().TxStatus() == notInTransaction {
		return
	}
	if err := conn.PgConn().Exec(ctx, "ROLLBACK").Close(); err != nil {
		conn.Close(ctx)
	}
}
