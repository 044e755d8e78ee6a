package step

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/store"
)

// Run is a root with its open descendants. They change together: one plan
// commits a sub-agent's last step and its parent's result, or a whole cancel.
type Run struct {
	root *node
	// nodes holds the root first, and a parent before its children.
	nodes []*node
	now   time.Time
	// draining stops new effects; stalled records that one was held back.
	draining, stalled bool
	// afterCrash reports that the run was taken over from a process that died.
	afterCrash bool
	plan       Plan
	stops      []Key
	// announced holds the waits that the root's channel has yet to be told of.
	announced []*call
	// afterEntry is set only by tests. It is called when a new entry has been applied.
	afterEntry func(*node)
}

// New returns a run with no history.
func New(def *Definition, uid uuid.UUID, id string) *Run {
	root := newNode(uid, id, def.Name, "")
	root.def = def
	return &Run{root: root, nodes: []*node{root}}
}

// Load rebuilds a run from what is stored. With no definition it can only be read.
func Load(def *Definition, loaded store.Loaded) (*Run, error) {
	r := &Run{}
	var err error
	if r.root, err = r.load(def, loaded.Agent); err != nil {
		return nil, err
	}
	byParent := map[string][]store.Agent{}
	for _, d := range loaded.Descendants {
		byParent[d.Head.Parent] = append(byParent[d.Head.Parent], d)
	}
	for i := 0; i < len(r.nodes); i++ {
		parent := r.nodes[i]
		if err := r.loadChildren(parent, byParent[parent.id]); err != nil {
			return nil, err
		}
		delete(byParent, parent.id)
	}
	// The rest have outlived their parents, which a call in doubt can cause.
	for _, d := range loaded.Descendants {
		if byParent[d.Head.Parent] != nil {
			if _, err := r.load(def.find(d.Head.Name), d); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}

func (r *Run) load(def *Definition, stored store.Agent) (*node, error) {
	h := stored.Head
	n := newNode(h.UID, h.ID, h.Name, h.Parent)
	n.def, n.stored, n.seq = def, h.Checkpoint, h.Seq-int64(len(stored.Entries))
	if err := n.replay(stored.Entries); err != nil {
		return nil, err
	}
	n.skip, n.usage = h.Skip, UsageOf(h)
	if e := journal.ReadExecution(h.Execution); e != nil {
		n.lacksMarkers = !e.Marked
	}
	r.nodes = append(r.nodes, n)
	return n, nil
}

func (r *Run) loadChildren(parent *node, children []store.Agent) error {
	if len(children) == 0 {
		return nil
	}
	delegated := map[string]*call{}
	for _, c := range parent.calls {
		delegated[c.childID] = c
	}
	for _, stored := range children {
		child, err := r.load(parent.def.subAgent(stored.Head.Name), stored)
		if err != nil {
			return err
		}
		if c := delegated[child.id]; c != nil && child.turn != nil {
			adopt(c, child)
		}
	}
	return nil
}

func (d *Definition) subAgent(name string) *Definition {
	if d == nil || d.tools[name] == nil {
		return nil
	}
	return d.tools[name].subAgent
}

// find looks for a name among d's sub-agents, at any depth.
func (d *Definition) find(name string) *Definition {
	if d == nil {
		return nil
	}
	for _, parent := range d.tree() {
		if found := parent.subAgent(name); found != nil {
			return found
		}
	}
	return nil
}

// Tick sets the time that the following decisions are made at.
// Entries keep milliseconds, so that is all that state may hold.
func (r *Run) Tick(now time.Time) { r.now = now.Truncate(time.Millisecond).UTC() }

// Drain stops the run from starting effects. Results are still recorded.
func (r *Run) Drain() { r.draining = true }

// mayStart reports whether an effect may start, and notes it if not.
func (r *Run) mayStart() bool {
	r.stalled = r.stalled || r.draining
	return !r.draining
}

// emit journals an entry and applies it.
func (r *Run) emit(n *node, e event.Data) {
	n.entries = append(n.entries, journal.Encode(e, r.now))
	r.observe(n, e)
	if err := n.apply(e, r.now); err != nil {
		panic(fmt.Errorf("%s: %w", e.Type(), err))
	}
	if r.afterEntry != nil {
		r.afterEntry(n)
	}
}

func (r *Run) byID(id string) *node {
	if i := slices.IndexFunc(r.nodes, func(n *node) bool { return n.id == id }); i >= 0 {
		return r.nodes[i]
	}
	return nil
}

// find returns the agent and the call that a key names. Either may be gone.
func (r *Run) find(key Key) (*node, *call) {
	for _, n := range r.nodes {
		if n.uid == key.Agent {
			return n, n.calls[key.Call]
		}
	}
	return nil, nil
}

// inOrder returns the calls oldest first, so that no decision depends on a map's order.
func inOrder[K comparable](calls map[K]*call) []*call {
	list := make([]*call, 0, len(calls))
	for _, c := range calls {
		list = append(list, c)
	}
	slices.SortFunc(list, byAge)
	return list
}

func byAge(a, b *call) int {
	return cmp.Or(cmp.Compare(a.seq, b.seq), cmp.Compare(len(a.id), len(b.id)), cmp.Compare(a.id, b.id))
}

// errorText makes an error's text fit to be journaled.
func errorText(s string) string { return text.Clip(text.Valid(cmp.Or(s, "no reason given")), 16<<10) }
