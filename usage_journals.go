package legion

import (
	"context"
	"encoding/json"
	"slices"
	"sort"
	"time"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

// A conversation with no tenant is not metered, so that its steps write nothing more than their entries.
// What it has used is therefore added up from those.

// unmeteredUse returns the use after a time of the roots that have no tenant, and of their sub-agents.
func unmeteredUse(ctx context.Context, s store.Store, since time.Time) ([]store.Use, error) {
	tally := journalTally{store: s, since: since, sums: map[store.Use]store.Amount{}}
	for root, err := range actors.Heads(ctx, s, store.Filter{Tenant: new("")}) {
		if err == nil && root.UpdatedAt.After(since) {
			err = tally.addRun(ctx, root)
		}
		if err != nil {
			return nil, err
		}
	}
	var uses []store.Use
	for use, sum := range tally.sums {
		use.Amount = sum
		uses = append(uses, use)
	}
	return uses, nil
}

// journalTally adds up the model calls of journals.
type journalTally struct {
	store store.Store
	since time.Time
	// sums has, as each key, a use that names only an agent and a model.
	sums map[store.Use]store.Amount
}

func (t *journalTally) addRun(ctx context.Context, root store.Head) error {
	if err := t.addAgent(ctx, root); err != nil {
		return err
	}
	for sub, err := range actors.Heads(ctx, t.store, store.Filter{Root: root.ID}) {
		if err == nil {
			err = t.addAgent(ctx, sub)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *journalTally) addAgent(ctx context.Context, head store.Head) error {
	if journal.IsWorkflow(head.Name) || !head.UpdatedAt.After(t.since) {
		return nil
	}
	after, err := t.entriesBefore(ctx, head)
	byModel := map[string]store.Amount{}
	for err == nil && after < head.Seq {
		const pageBytes = 4 << 20
		var page [][]byte
		next := store.Range{UID: head.UID, After: after, Limit: mostPageSize, Bytes: pageBytes}
		page, err = t.store.Entries(ctx, next)
		if len(page) == 0 {
			break // It has been deleted since it was listed.
		}
		after += int64(len(page))
		for _, body := range page {
			t.addEntry(body, byModel)
		}
	}
	for model, amount := range byModel {
		group := store.Use{Agent: head.Name, Model: model}
		t.sums[group] = t.sums[group].Add(amount)
	}
	return err
}

// entriesBefore counts an agent's first entries that are too old, and so need not be read.
func (t *journalTally) entriesBefore(ctx context.Context, head store.Head) (count int64, err error) {
	if head.CreatedAt.After(t.since) {
		return 0, nil
	}
	count = int64(sort.Search(int(head.Seq), func(after int) bool {
		var page [][]byte
		if err == nil {
			page, err = t.store.Entries(ctx, store.Range{UID: head.UID, After: int64(after), Limit: 1})
		}
		if len(page) == 0 {
			return true
		}
		_, at := journal.Heading(page[0])
		return at.After(t.since)
	}))
	return count, err
}

var (
	forkedType = new(event.Forked).Type()
	// modelCallTypes are those of the entries that have the model and the usage of one call.
	modelCallTypes = []string{
		new(event.ModelReplied).Type(),
		new(event.ModelFailed).Type(),
		new(event.ModelProbed).Type(),
		new(event.Summarized).Type(),
	}
)

func (t *journalTally) addEntry(body []byte, byModel map[string]store.Amount) {
	typeName, at := journal.Heading(body)
	if typeName == forkedType {
		// The entries so far are copies, and were paid for by the original.
		clear(byModel)
	}
	if !at.After(t.since) || !slices.Contains(modelCallTypes, typeName) {
		return
	}
	var call struct {
		Model string      `json:"model"`
		Usage agent.Usage `json:"usage"`
	}
	record, err := journal.Split(body)
	if err == nil && json.Unmarshal(record.Data, &call) == nil && call.Usage.Total() > 0 {
		byModel[call.Model] = byModel[call.Model].Add(step.AmountOf(call.Usage))
	}
}
