package main

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
)

var dbosAudit = audit{
	finished: `SELECT count(*) FROM dbos.workflow_status WHERE status = 'SUCCESS'`,
	// Recv records its deadline as this step, just before it blocks.
	waiting: `SELECT count(*) FROM dbos.operation_outputs WHERE function_name = 'DBOS.sleep'`,
	steps:   fmt.Sprintf(`SELECT count(*) FROM dbos.operation_outputs WHERE octet_length(output) >= %d`, stepBytes),
}

// dbosEngine takes DBOS's shortest path: workflows that start directly, with no
// queue, and whose handles get the result in memory, with no polling.
type dbosEngine struct {
	ctx dbos.Context
	w   *workload
}

func newDBOS(ctx context.Context, address string, pool int) (dbos.Context, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	query := u.Query()
	query.Set("pool_max_conns", strconv.Itoa(pool))
	u.RawQuery = query.Encode()
	return dbos.NewContext(ctx, dbos.Config{
		AppName: "bench",
		// Without a version of its own, each boot would spend time hashing this binary.
		ApplicationVersion: "1",
		DatabaseURL:        u.String(),
		Logger:             quiet,
	})
}

func startDBOS(ctx context.Context, address string, pool int, w *workload) (engine, error) {
	root, err := newDBOS(ctx, address, pool)
	if err != nil {
		return nil, err
	}
	e := &dbosEngine{ctx: root, w: w}
	// Names are stored with every workflow and step, and the default ones are long.
	dbos.RegisterWorkflow(e.ctx, e.worker, dbos.WithWorkflowName("worker"))
	dbos.RegisterWorkflow(e.ctx, e.asker, dbos.WithWorkflowName("asker"))
	return e, dbos.Launch(e.ctx)
}

func (e *dbosEngine) worker(ctx dbos.Context, turn int) (string, error) {
	for step := 1; step <= e.w.steps; step++ {
		if err := dbosStep(ctx, turn, step, e.w.step); err != nil {
			return "", err
		}
	}
	return lastWord, nil
}

func (e *dbosEngine) asker(ctx dbos.Context, turn int) (string, error) {
	if err := dbosStep(ctx, turn, 1, stepText); err != nil {
		return "", err
	}
	return dbos.Recv[string](ctx, "approval", time.Hour)
}

func dbosStep(ctx dbos.Context, turn, step int, body func(turn, step int) string) error {
	run := func(context.Context) (string, error) { return body(turn, step), nil }
	text, err := dbos.RunAsStep(ctx, run, dbos.WithStepName(stepName(step)))
	if err != nil {
		return err
	}
	return checkResult(turn, step, text)
}

func (e *dbosEngine) turn(_ context.Context, n int) error {
	handle, err := dbos.RunWorkflow(e.ctx, e.worker, n)
	if err == nil {
		_, err = handle.GetResult()
	}
	return err
}

func (e *dbosEngine) wait(_ context.Context, n int) error {
	_, err := dbos.RunWorkflow(e.ctx, e.asker, n)
	return err
}

func (e *dbosEngine) close() error { return dbos.Shutdown(e.ctx, 30*time.Second) }
