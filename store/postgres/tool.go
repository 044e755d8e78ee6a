package postgres

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/encryption"
)

// Tool makes a tool that changes the store's database exactly once. In and Out
// are as for [agent.Func].
//
// What fn writes through its transaction commits together with its result. When
// the call is repeated, after a crash or by two processes at once, the stored
// result is returned and fn does not run. An error or a panic undoes the writes,
// and is marked [agent.NotDone].
//
// fn must not end the transaction, and cannot commit it. It may run again if its
// transaction never committed, so its other effects happen at least once.
//
// If the connection breaks or the database fails over before the commit, fn runs again, up to three times in all.
//
// The tool is at-least-once unless options state otherwise. If the database stays out
// of reach so long that a call is in doubt, the tool's own reconciler settles it
// from the stored result.
func Tool[In, Out any](
	s *Store,
	name, description string,
	fn func(context.Context, pgx.Tx, In) (Out, error),
	options ...agent.ToolOption,
) agent.Tool {
	if fn == nil || s == nil {
		return agent.Func[In, Out](name, description, nil, options...) // Validate reports it.
	}
	t := agent.Func(name, description, func(ctx context.Context, in In) (Out, error) {
		return fn(ctx, ctx.Value(toolTxKey{}).(pgx.Tx), in)
	}, options...)

	run := t.Run
	t.Run = func(ctx context.Context, arguments json.RawMessage) (agent.Output, error) {
		return s.runOnce(ctx, func(ctx context.Context) (agent.Output, error) { return run(ctx, arguments) })
	}
	t.Guarantee = cmp.Or(t.Guarantee, agent.GuaranteeAtLeastOnce)
	if t.Guarantee != agent.GuaranteeReadOnly && t.Reconcile == nil {
		t.Reconcile = s.reconcile
	}
	return t
}

// reconcile looks for a call's stored result. It does so as an attempt that has no work,
// which makes it wait for any other attempt that is still in flight.
func (s *Store) reconcile(ctx context.Context, key string) (agent.Verdict, error) {
	out, err := s.runOnce(agent.WithCall(ctx, agent.Call{Key: key}), nil)
	switch {
	case errors.Is(err, agent.ErrNotDone):
		return agent.Verdict{Status: agent.VerdictNotDone}, nil
	case err != nil:
		return agent.Verdict{}, err
	}
	return agent.Verdict{Status: agent.VerdictDone, Result: out.Value}, nil
}

type toolTxKey struct{}

const (
	// defaultToolTimeout bounds a call that has no deadline, as outside a runtime.
	defaultToolTimeout = time.Minute
	// lastLook bounds the search for a result after the call's context has ended.
	lastLook = 2 * time.Second
	// attemptPause is the wait before another attempt, after the database has failed.
	attemptPause = 100 * time.Millisecond
	// mostRuns bounds how often one call runs the function, which may itself be what breaks the connection.
	mostRuns = 3
)

// toolWork runs the tool's function. Its context carries the transaction.
type toolWork func(context.Context) (agent.Output, error)

// toolCall is one run of a [Tool].
type toolCall struct {
	agent.Call
	db *database
	// work is nil if the call only looks for its result.
	work toolWork
	// rootUID is that of the root as the attempt began. It is nil if the root is not in this database.
	rootUID *string
	// committing is set once a COMMIT has been sent.
	committing bool
	// runs counts how often work was begun.
	runs int
}

// runOnce returns the result of the call that ctx carries, and does the work only if none is stored.
func (s *Store) runOnce(ctx context.Context, work toolWork) (out agent.Output, err error) {
	c := &toolCall{Call: agent.CallFrom(ctx), work: work}
	if c.Key == "" {
		return out, agent.NotDone(errors.New("the call has no idempotency key: " +
			"outside a runtime, give it one with agent.WithCall"))
	}
	if c.db, err = s.database(); err != nil {
		return out, agent.NoAnswer(err)
	}
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, defaultToolTimeout)
		defer cancel()
	}
	stored, err := c.result(ctx)
	if err != nil {
		return out, err
	}
	if stored, err = encryption.KeysFrom(ctx).DecryptResult(c.Key, stored); err != nil {
		return out, agent.NoAnswer(fmt.Errorf("this call took effect, and its result is stored, but %w", err))
	}
	err = json.Unmarshal(stored, &out)
	return out, err
}

// result makes attempts until the outcome is certain. A failure to reach the database
// says nothing, since this attempt or an earlier one may have committed.
func (c *toolCall) result(ctx context.Context) ([]byte, error) {
	for {
		stored, err := c.attempt(ctx)
		if err == nil || errors.Is(err, agent.ErrNotDone) {
			return stored, err
		}
		if transient(err) {
			if ended := pause(ctx, attemptPause); ended == nil {
				continue
			}
		}
		if c.committing {
			// The COMMIT may have gone through, so look for its result, even if ctx has ended.
			c.work = nil
			c.committing = false
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastLook)
			defer cancel()
			return c.result(ctx)
		}
		return nil, agent.NoAnswer(fmt.Errorf("the database could not say whether this call took effect: %w", err))
	}
}

// transient reports whether err is one that the server may not give next time.
func transient(err error) bool {
	e, fromServer := errors.AsType[*pgconn.PgError](err)
	return !fromServer || inClass(e, connectionException, transactionRollback, insufficientResources,
		objectInWrongState, operatorIntervention, idleInTransaction, readOnlyTransaction)
}

// attempt returns the call's stored result, after doing the work if there is none.
func (c *toolCall) attempt(ctx context.Context) (stored []byte, err error) {
	err = c.db.use(ctx, true, func(w *watch) (err error) {
		stored, err = c.attemptOn(w)
		return err
	})
	return stored, err
}

func (c *toolCall) attemptOn(w *watch) (stored []byte, err error) {
	ctx := w.ctx
	tx, err := beginToolTx(ctx, c.db, w.conn)
	if err != nil {
		return nil, err
	}
	defer tx.abandon(ctx)

	// The insert waits for any other transaction that is running this call.
	reserve := c.db.qualify(`INSERT INTO {schema}.legion_results (key, root) VALUES ($1, $2) ON CONFLICT DO NOTHING
		RETURNING (SELECT uid FROM {schema}.legion_agents WHERE id = $2)`)
	err = tx.QueryRow(ctx, reserve, pgx.QueryExecModeExec, c.Key, c.RootID).Scan(&c.rootUID)
	if errors.Is(err, pgx.ErrNoRows) {
		return c.storedResult(w, tx)
	}
	if err != nil {
		return nil, err
	}
	if c.work == nil {
		return nil, agent.NotDone(errors.New("the call ended before its transaction committed"))
	}
	c.runs++
	w.idle(func() { stored, err = c.perform(ctx, tx) })
	if err != nil && lostItsServer(w, err) && c.runs < mostRuns {
		// Only the text is kept, since the function may have marked its error as final.
		return nil, errors.New("the transaction lost its connection: " + err.Error())
	}
	if err != nil {
		return nil, agent.NotDone(err)
	}

	c.committing = true
	err = tx.commit(ctx)
	if commitWasRefused(err) {
		return nil, agent.NotDone(err)
	}
	return stored, c.db.confirmIfWarned(w, err)
}

// storedResult reads what an earlier attempt committed. That attempt may not
// have waited for the standby, so this one commits too, in a way that does.
func (c *toolCall) storedResult(w *watch, tx *toolTx) (stored []byte, err error) {
	sql := c.db.qualify(`SELECT output FROM {schema}.legion_results, {schema}.legion_v2_confirm() WHERE key = $1`)
	if err := tx.Tx.QueryRow(w.ctx, sql, pgx.QueryExecModeExec, c.Key).Scan(&stored); err != nil {
		return nil, err
	}
	if err := tx.allowCommit(w.ctx); err != nil {
		return nil, err
	}
	return stored, c.db.confirmIfWarned(w, tx.commit(w.ctx))
}

// lostItsServer reports that the function failed with err because the server or the connection went away.
// A timeout closes the connection too, but is the function's own failure.
func lostItsServer(w *watch, err error) bool {
	if w.givenUp() != nil {
		return true
	}
	contextEnded := errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) || w.ctx.Err() != nil
	endedByTimeout := hasCode(err, idleInTransaction) || hasCode(err, transactionTimeout)
	return w.conn.IsClosed() && !contextEnded && !endedByTimeout
}

// commitWasRefused reports that the server answered a COMMIT with an error, and so rolled back.
// A fatal error or one of the connection proves nothing, since the commit may have come first.
func commitWasRefused(err error) bool {
	e, fromServer := errors.AsType[*pgconn.PgError](err)
	return fromServer && e.SeverityUnlocalized == "ERROR" && !inClass(e, connectionException)
}

// perform does the work and writes its result, short of committing.
func (c *toolCall) perform(ctx context.Context, tx *toolTx) (stored []byte, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the tool panicked: %v", p)
		}
	}()
	out, err := c.work(context.WithValue(ctx, toolTxKey{}, tx))
	if err != nil {
		return nil, err
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(out); err != nil {
		return nil, fmt.Errorf("the tool's result is not JSON: %w", err)
	}
	stored = encryption.KeysFrom(ctx).EncryptResult(c.Key, encoded.Bytes())
	const storeResult = `UPDATE {schema}.legion_results SET output = $2
		WHERE key = $1 AND ($3::uuid IS NULL OR (SELECT true FROM {schema}.legion_agents WHERE uid = $3::uuid))`
	updated, err := tx.exec(ctx, storeResult, c.Key, stored, c.rootUID)
	if err != nil {
		return nil, fmt.Errorf("store the tool's result: %w", err)
	}
	if updated.RowsAffected() == 0 {
		// Nothing would ever remove the result. This befalls a process that was frozen during an erasure.
		return nil, errors.New("its conversation was deleted meanwhile")
	}
	return stored, tx.allowCommit(ctx)
}
