package legion

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"iter"
	"slices"
	"time"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/trouble"
	"github.com/legion-go/legion/store"
)

// Event is an entry of an agent's journal, or a piece of the reply that its model is writing.
// A piece has the Type "text_delta" and no Seq. Pieces are not stored and may be missed,
// but the whole reply follows as an entry. The manual lists the types.
type Event struct {
	AgentID string `json:"agent_id"`
	// Seq numbers an agent's entries from 1, without gaps. It is the cursor to continue after.
	Seq  int64           `json:"seq,omitempty"`
	Type string          `json:"type"`
	Time time.Time       `json:"time"`
	Data json.RawMessage `json:"data"`
}

// Decode returns the event's data as the struct of its type, such as [*event.TurnEnded].
// A type that this version does not have gives an [*event.Unknown].
func (e Event) Decode() (event.Data, error) { return event.Decode(e.Type, e.Data) }

func eventOf(e actors.Event) Event {
	return Event{AgentID: e.AgentID, Seq: e.Seq, Type: e.Type, Time: e.At, Data: e.Data}
}

const (
	// eventPage is how many entries a follower reads, and holds, at a time.
	eventPage = 64
	// eventPageBytes ends such a page sooner. It counts the entries as they are stored.
	eventPageBytes = 256 << 10
	// outagePause is how long a follower waits before it asks again a store that did not answer.
	outagePause = 500 * time.Millisecond
)

// Journal returns up to limit entries of an agent, from the one after Seq after.
// The limit defaults to 100, and is at most 1,000.
func (rt *Runtime) Journal(
	ctx context.Context, id string, after int64, limit int, options ...JournalOption,
) ([]Event, error) {
	limit, err := pageSize(limit)
	if err != nil {
		return nil, err
	}
	head, err := rt.findCursor(ctx, id, after)
	if err != nil {
		return nil, err
	}
	page := store.Range{UID: head.UID, After: after, Limit: limit}
	for _, apply := range options {
		apply(&page)
	}
	bodies, err := rt.readEntries(ctx, page)
	if err != nil {
		return nil, err
	}
	events := make([]Event, 0, len(bodies))
	bytes := 0
	for i, body := range bodies {
		e, err := eventAt(head, after+int64(i)+1, body)
		if err != nil {
			return nil, err
		}
		events = append(events, e)
		// The store has counted the entries before they were decompressed.
		bytes += len(e.Data)
		if page.Bytes > 0 && bytes >= page.Bytes {
			break
		}
	}
	return events, nil
}

// JournalOption changes what [Runtime.Journal] returns.
type JournalOption func(*store.Range)

// PageBytes ends the page with the entry that brings it to about so many bytes. Only an empty page is then the last.
func PageBytes(bytes int) JournalOption { return func(page *store.Range) { page.Bytes = bytes } }

// findCursor returns an agent's head, and refuses a cursor that is outside its journal.
func (rt *Runtime) findCursor(ctx context.Context, id string, after int64) (store.Head, error) {
	head, err := rt.find(ctx, id)
	switch {
	case err != nil:
		return head, err
	case after < 0:
		return head, refuse(ErrInvalid, "the journal of %s has no entry %d: its last is %d", id, after, head.Seq)
	case after > head.Seq:
		return head, rt.rewound(id, fmt.Sprintf("no entry %d: its last is %d", after, head.Seq))
	default:
		return head, nil
	}
}

// rewound reports a reader whose cursor the journal of an agent does not fit, and returns the reader's error.
func (rt *Runtime) rewound(id, mismatch string) error {
	err := refuse(ErrInvalid, "the journal of %s has %s. "+
		"If that entry was read here, the store has lost it since, as in a restore: read from the start", id, mismatch)
	// A command's cursor is typed by the person who gets the error.
	if !rt.settings.OnDemand {
		name := rt.settings.Store.String()
		rt.trouble.Report(trouble.Fault{Kind: trouble.FollowerAhead, AgentID: id, Subject: name, Cause: err})
	}
	return refusal{error: err, kind: ErrRewound}
}

func (rt *Runtime) readEntries(ctx context.Context, page store.Range) ([][]byte, error) {
	bodies, err := rt.settings.Store.Entries(ctx, page)
	if err != nil {
		return nil, actors.Unavailable(ctx, err)
	}
	return bodies, nil
}

// eventAt returns the event of an agent's stored entry.
func eventAt(head store.Head, seq int64, body []byte) (Event, error) {
	record, err := journal.Split(body)
	if err != nil {
		return Event{}, fmt.Errorf("journal of %s, entry %d: %w", head.ID, seq, err)
	}
	return eventOf(actors.Event{AgentID: head.ID, Seq: seq, Record: record}), nil
}

// Events follows an agent, whichever process runs it: first its entries after
// Seq after, then new ones as they are committed, with no gap or repeat, and
// between them its model's text. A slow reader holds up nobody, and an outage of
// the store is only a pause.
//
// The sequence ends with an error: that of ctx, [ErrClosed], [ErrNotFound] if the agent
// does not exist or is deleted, or [ErrRewound] if the store has lost the entry at the cursor.
func (rt *Runtime) Events(
	ctx context.Context, id string, after int64, options ...EventsOption,
) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		f := follower{rt: rt, cursor: after, wants: actors.NewText, yield: func(e Event) bool { return yield(e, nil) }}
		for _, apply := range options {
			apply(&f)
		}
		if err := f.follow(ctx, id); !errors.Is(err, errReaderStopped) {
			yield(Event{}, err)
		}
	}
}

// EventsOption changes what [Runtime.Events] yields.
type EventsOption func(*follower)

// WholeReply has a reader that starts in the middle of a reply get the text so far, too.
// Without it, the reader gets only the pieces that are written from then on.
func WholeReply() EventsOption { return func(f *follower) { f.wants = actors.WholeText } }

// errReaderStopped means that the reader has left its loop, so nothing more may be yielded.
var errReaderStopped = errors.New("the reader has stopped")

// follower is the state of one loop over [Runtime.Events].
type follower struct {
	rt   *Runtime
	host *actors.Host
	head store.Head
	// cursor is the Seq of the last entry that the reader has.
	cursor int64
	// checksum is that entry's. It is zero if the reader had the entry before this loop.
	checksum uint32
	wants    actors.Wants
	// text is streamed text that is held back until the reader has the entry before it.
	text  actors.Text
	yield func(Event) bool
}

// follow yields events until it has an error to return.
func (f *follower) follow(ctx context.Context, id string) (err error) {
	if f.head, err = f.rt.findCursor(ctx, id, f.cursor); err != nil {
		return err
	}
	if f.host, err = f.rt.host(ctx); err != nil {
		return err
	}
	sub := f.host.Subscribe(id, f.wants)
	defer sub.Close()
	// mustRead is set at first and after a failed read, when the store may have entries that no notice will announce.
	mustRead := true
	for {
		text, changed := sub.Take()
		f.holdText(text)
		textIsAhead := len(f.text.Bytes) > 0 && f.text.After > f.cursor
		err := f.catchUp(ctx, mustRead || changed || textIsAhead)
		mustRead = errors.Is(err, ErrUnavailable)
		var retry <-chan time.Time
		if mustRead {
			retry = time.After(outagePause)
		} else if err != nil {
			return err
		}
		select {
		case <-sub.Changed:
		case <-retry:
		case <-ctx.Done():
			return ctx.Err()
		case <-f.host.Closing():
			return ErrClosed
		}
	}
}

// holdText adds to the text that is held back, or replaces it if that is of an earlier reply.
func (f *follower) holdText(text actors.Text) {
	switch {
	case len(text.Bytes) == 0:
	case len(f.text.Bytes) > 0 && text.After == f.text.After:
		f.text.Bytes = slices.Concat(f.text.Bytes, text.Bytes)
	default:
		f.text = text
	}
}

// catchUp yields the text that is held back and, if read is set, the entries after the cursor.
func (f *follower) catchUp(ctx context.Context, read bool) error {
	if err := f.yieldText(); err != nil || !read {
		return err
	}
	for {
		bodies, isLast, err := f.readOn(ctx)
		if err != nil {
			return err
		}
		for _, body := range bodies {
			if err := f.yieldEntry(body); err != nil {
				return err
			}
		}
		if isLast {
			return nil
		}
	}
}

// readOn returns a page of the entries after the cursor, and reports whether that is the last. It reads the one at
// the cursor again, since a store that has lost commits may have no such entry, or by now another of that number.
func (f *follower) readOn(ctx context.Context) (bodies [][]byte, isLast bool, err error) {
	bodies, isLast, err = f.readPage(ctx, max(f.cursor-1, 0))
	if err == nil && len(bodies) == 0 {
		err = f.checkExists(ctx)
	}
	switch {
	case err != nil || f.cursor == 0:
		return bodies, isLast, err
	case len(bodies) == 0:
		return nil, false, f.rt.rewound(f.head.ID, fmt.Sprintf("no entry %d", f.cursor))
	case f.checksum != 0 && crc32.ChecksumIEEE(bodies[0]) != f.checksum:
		return nil, false, f.rt.rewound(f.head.ID, fmt.Sprintf("another entry %d than it had", f.cursor))
	case len(bodies) == 1 && !isLast:
		// The entry at the cursor fills a page by itself.
		return f.readPage(ctx, f.cursor)
	default:
		return bodies[1:], isLast, nil
	}
}

func (f *follower) readPage(ctx context.Context, after int64) (bodies [][]byte, isLast bool, err error) {
	page := store.Range{UID: f.head.UID, After: after, Limit: eventPage, Bytes: eventPageBytes}
	bodies, err = f.rt.readEntries(ctx, page)
	bytes := 0
	for _, body := range bodies {
		bytes += len(body)
	}
	return bodies, len(bodies) < eventPage && bytes < eventPageBytes, err
}

// yieldEntry yields the entry after the cursor, and then any text that follows it.
func (f *follower) yieldEntry(body []byte) error {
	e, err := eventAt(f.head, f.cursor+1, body)
	if err != nil {
		return err
	}
	f.cursor = e.Seq
	f.checksum = crc32.ChecksumIEEE(body)
	if !f.yield(e) {
		return errReaderStopped
	}
	return f.yieldText()
}

// yieldText yields the text that is held back, if it follows the entry at the cursor.
func (f *follower) yieldText() error {
	if len(f.text.Bytes) == 0 || f.text.After != f.cursor {
		return nil
	}
	piece := actors.TextRecord(string(f.text.Bytes), f.host.Now())
	f.text.Bytes = nil
	if !f.yield(eventOf(actors.Event{AgentID: f.head.ID, Record: piece})) {
		return errReaderStopped
	}
	return nil
}

// checkExists returns [ErrNotFound] if the agent was deleted, even if a new one has its id.
func (f *follower) checkExists(ctx context.Context) error {
	head, err := f.rt.find(ctx, f.head.ID)
	if err == nil && head.UID != f.head.UID {
		return errNotFound(f.head.ID)
	}
	return err
}
