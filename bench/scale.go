package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"
)

// scaling is Legion's rate on a full database and on an empty one.
type scaling struct {
	Agents int  `json:"agents"`
	Rows   int  `json:"journal_rows"`
	Empty  rate `json:"empty"`
	Full   rate `json:"full"`
}

func (b *bench) scale(ctx context.Context) (err error) {
	for _, c := range b.contenders(kindLegion) {
		b.results.Scale, err = withDatabase(ctx, b.server, c, func(full *database) (*scaling, error) {
			return b.scaleOn(ctx, full)
		})
	}
	return err
}

// scaleOn fills one database for all rounds, since that takes longer than they do.
func (b *bench) scaleOn(ctx context.Context, full *database) (*scaling, error) {
	fmt.Fprintln(b.progress, "filling a database")
	s, err := fill(ctx, full, b.fillAgents, b.fillRows)
	if err != nil {
		return nil, err
	}
	c, atOnce := full.contender, b.middleConcurrency()
	samples, err := interleave(ctx, b, b.rounds, []trial[rateSample]{
		{"scale: empty", func(ctx context.Context) (rateSample, error) {
			return withDatabase(ctx, b.server, c, func(db *database) (rateSample, error) {
				return b.sampleRate(ctx, db, atOnce)
			})
		}},
		{"scale: full", func(ctx context.Context) (rateSample, error) {
			// Uids rise with time, so this counts only the round's own agents.
			full.audit = legionAudit(fmt.Sprintf("uid > '%s'", uuid.Must(uuid.NewV7())))
			return b.sampleRate(ctx, full, atOnce)
		}},
	})
	if err != nil {
		return nil, err
	}
	s.Empty = rateOf(c, atOnce, samples[0])
	s.Full = rateOf(c, atOnce, samples[1])
	return &s, nil
}

// fillSteps makes a turn of about ten journal rows.
const fillSteps = 8

// Each statement copies the one agent's rows for every uid in $1.
var copyStatements = []string{
	`WITH one AS MATERIALIZED (SELECT a FROM legion_agents a)
	INSERT INTO legion_agents SELECT copied.* FROM unnest($1::uuid[]) u, one,
		jsonb_populate_record(one.a, jsonb_build_object('uid', u, 'id', u, 'root', u)) copied`,
	`WITH one AS MATERIALIZED (SELECT k FROM legion_keys k)
	INSERT INTO legion_keys SELECT copied.* FROM unnest($1::uuid[]) u, one,
		jsonb_populate_record(one.k, jsonb_build_object('uid', u, 'key', u)) copied`,
	`WITH one AS (SELECT array_agg(body ORDER BY seq) bodies FROM legion_journal)
	INSERT INTO legion_journal (uid, seq, body) SELECT u, seq, body FROM unnest($1::uuid[]) u,
		unnest((SELECT bodies FROM one)) WITH ORDINALITY e (body, seq)`,
}

// fill runs one real turn, and copies it until there are at least this many agents and journal rows.
func fill(ctx context.Context, db *database, agents, rows int) (s scaling, err error) {
	w := &workload{steps: fillSteps}
	if err := withEngine(ctx, db, w, func(e engine) error { return e.turn(ctx, w.begin(0)) }); err != nil {
		return s, err
	}
	const countRows = `SELECT count(*) FROM legion_journal`
	each, err := db.count(ctx, countRows)
	if err != nil {
		return s, err
	}
	uids := make([][16]byte, max(agents, (rows+each-1)/each)-1)
	for i := range uids {
		uids[i] = uuid.Must(uuid.NewV7())
	}
	for _, statement := range copyStatements {
		if _, err := db.ExecContext(ctx, statement, uids); err != nil {
			return s, err
		}
	}
	// A database that grew over time has had both, and they must not fall into a round.
	for _, statement := range []string{`VACUUM (ANALYZE)`, `CHECKPOINT`} {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return s, err
		}
	}
	var rowsErr error
	s.Agents, err = db.count(ctx, db.audit.finished)
	s.Rows, rowsErr = db.count(ctx, countRows)
	return s, errors.Join(err, rowsErr)
}
