package legion

import (
	"context"
	"encoding/json"
	"time"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/account"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/story"
)

// Story returns the account of an agent or a workflow, a root or not: what was said, which steps began, which
// were interrupted, and which ran again or may have. It needs no definition. It reads the whole journal, but for what
// [story.Story.Skipped] says. An entry that cannot be read becomes a note, and the rest is still told.
func (rt *Runtime) Story(ctx context.Context, id string) (story.Story, error) {
	head, err := rt.find(ctx, id)
	if err != nil {
		return story.Story{}, err
	}
	root, err := rt.load(ctx, store.Load{ID: head.Root})
	if err != nil {
		return story.Story{}, err
	}
	// The journal is read after the signals. So a decision that has left the inbox is in the journal.
	if head.Parent == "" {
		head = root.Head
	} else if head, err = rt.find(ctx, id); err != nil {
		return story.Story{}, err
	}
	unread := account.Unread(head)
	entries, err := rt.entriesAfter(ctx, head, unread)
	if err != nil {
		return story.Story{}, err
	}
	standing := account.Standing{
		Now:        time.Now().UTC(),
		Root:       root.Head,
		IsQueued:   journal.IsQueued(head.Execution),
		Signals:    signalsOf(root),
		IsWorkflow: journal.IsWorkflow(head.Name),
		Unread:     unread,
	}
	return account.Of(entries, standing), nil
}

// entriesAfter returns the entries of an agent that follow one, up to the last that its head knows.
func (rt *Runtime) entriesAfter(ctx context.Context, head store.Head, after int64) (all [][]byte, err error) {
	for after < head.Seq {
		next := store.Range{UID: head.UID, After: after, Limit: int(min(head.Seq-after, mostPageSize))}
		page, err := rt.settings.Store.Entries(ctx, next)
		if err != nil {
			return nil, actors.Unavailable(ctx, err)
		}
		if len(page) == 0 {
			return nil, errNotFound(head.ID)
		}
		all = append(all, page...)
		after += int64(len(page))
	}
	return all, nil
}

// signalsOf returns a root's unread signals. It leaves out one that cannot be read: the run fails on it, and says why.
func signalsOf(root store.Loaded) (signals []journal.Signal) {
	for _, item := range root.Signals {
		var s journal.Signal
		if json.Unmarshal(item.Body, &s) == nil {
			signals = append(signals, s)
		}
	}
	return signals
}
