package simulation

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/store"
)

// effect is a model call, a tool call or a send.
type effect struct {
	kind, label, key string
	// root is the conversation whose owner may start it. A send has none.
	root string
	// round and facts are set for a workflow's step: the round that made it, and what that had learnt by then.
	round string
	facts []fact
	// process started it, at tick. Among those that were applied, tick is when that was.
	process, tick int
	at            time.Time
}

// claim and write are what the store accepted, from which process, and when.
type claim struct {
	root          string
	process, tick int
}

type write struct {
	store.Write
	process, tick int
	at            time.Time
}

// decision is one that Legion acknowledged.
type decision struct {
	root    string
	request agent.Pending
}

// cancellation is one that Legion acknowledged at tick, of a turn that had been open.
type cancellation struct {
	root uuid.UUID
	turn int64
	tick int
}

// record is all that was observed from outside Legion, in one order of ticks.
type record struct {
	mu   sync.Mutex
	tick int

	began, applied []effect
	claims         []claim
	writes         []write
	requests       [][]agent.Message
	accepted       map[string]legion.Receipt
	decisions      []decision
	cancels        []cancellation
	signals        []signal
	completions    []completion
	// pauses is by the name of a schedule.
	pauses map[string]pause
	// complaints are the broken promises that were seen while the scenario ran.
	complaints []violation
	// inCode counts, by root, the goroutines that are in a workflow's function.
	inCode map[string]int
	// badProcesses holds those that have the bad release.
	badProcesses map[int]bool
	// modelCalls counts every call of a model by a process that was alive, summaries included.
	modelCalls int
	// attempts counts, by label, how often a tool was asked.
	attempts map[string]int
	// approved says when a person first set out to approve a call of each label.
	approved map[string]int
	// stopped holds the processes that crashed, froze or were replaced, and so may not have logged their last write.
	stopped map[int]bool
	// cancelled holds the conversations that a cancel was sent to.
	cancelled map[string]bool
	// expired holds the effects whose deadline passed after they had begun, in a frozen process.
	expired map[string]bool
	// froze is set once a process was frozen, which can last longer than a call may take.
	froze bool
	// hadFault is set once any fault was injected.
	hadFault bool
	// lostProcess is set once a process crashed or froze, and so could not journal what it had under way.
	lostProcess bool
	log         []byte
}

func newRecord() *record {
	return &record{
		accepted:  map[string]legion.Receipt{},
		attempts:  map[string]int{},
		approved:  map[string]int{},
		stopped:   map[int]bool{},
		cancelled: map[string]bool{},
		expired:   map[string]bool{},

		inCode:       map[string]int{},
		pauses:       map[string]pause{},
		badProcesses: map[int]bool{},
	}
}

// with runs change under the lock, at the next tick.
func (r *record) with(change func(tick int)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tick++
	change(r.tick)
}

func (r *record) Write(p []byte) (int, error) {
	r.with(func(int) { r.log = append(r.log, p...) })
	return len(p), nil
}

// apply reports whether e is the first effect with its key.
func (r *record) apply(e effect) (isFirst bool) {
	r.with(func(tick int) {
		isFirst = !slices.ContainsFunc(r.applied, func(earlier effect) bool { return earlier.key == e.key })
		e.tick = tick
		r.applied = append(r.applied, e)
	})
	return isFirst
}

func (r *record) complain(promise int, format string, args ...any) {
	r.with(func(int) { r.complaints = append(r.complaints, violation{promise, fmt.Sprintf(format, args...)}) })
}

func (r *record) enterCode(root string) (leave func()) {
	r.with(func(int) { r.inCode[root]++ })
	return func() { r.with(func(int) { r.inCode[root]-- }) }
}

func (r *record) countAttempt(label string) (nth int) {
	r.with(func(int) {
		r.attempts[label]++
		nth = r.attempts[label]
	})
	return nth
}

func (r *record) saw(messages []agent.Message) {
	r.with(func(int) { r.requests = append(r.requests, messages) })
}

func (r *record) appliedWith(key string) (e effect, found bool) {
	r.with(func(int) {
		if i := slices.IndexFunc(r.applied, func(e effect) bool { return e.key == key }); i >= 0 {
			e = r.applied[i]
			found = true
		}
	})
	return e, found
}

// observed records the claims and writes that the store accepts from one process.
type observed struct {
	store.Store
	record  *record
	process int
}

func (o observed) Post(ctx context.Context, posts []store.Post) (posted []store.Posted, err error) {
	o.record.with(func(tick int) {
		posted, err = o.Store.Post(ctx, posts)
		for i, p := range posted {
			if !p.Claimed {
				continue
			}
			o.addClaim(p.Head.ID, tick-1)
			if startedItsTurn := p.Head.Epoch == 1 && p.Head.Seq == 1; startedItsTurn {
				entries := [][]byte{posts[i].Opening.Entry}
				first := store.Change{UID: p.Head.UID, Checkpoint: p.Head.Checkpoint, Entries: entries}
				o.addWrite(store.Write{Changes: []store.Change{first}}, tick)
			}
		}
	})
	return posted, err
}

func (o observed) addClaim(root string, tick int) {
	o.record.claims = append(o.record.claims, claim{root: root, process: o.process, tick: tick})
}

func (o observed) addWrite(w store.Write, tick int) {
	o.record.writes = append(o.record.writes, write{Write: w, process: o.process, tick: tick, at: time.Now()})
}

func (o observed) Claim(ctx context.Context, claims []store.Claim) (claimed []store.Claimed, err error) {
	o.record.with(func(tick int) {
		claimed, err = o.Store.Claim(ctx, claims)
		for _, c := range claimed {
			if c.Err == nil {
				o.addClaim(c.Head.ID, tick)
			}
		}
	})
	return claimed, err
}

func (o observed) Commit(ctx context.Context, writes []store.Write) (committed []store.Committed, err error) {
	o.record.with(func(tick int) {
		committed, err = o.Store.Commit(ctx, writes)
		for i, c := range committed {
			if c.Err == nil {
				o.addWrite(writes[i], tick)
			}
		}
	})
	return committed, err
}
