package step

import (
	"fmt"

	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/store"
)

// Load rebuilds a run from what is stored. With no definition it can only be read.
func Load(def *Definition, loaded store.Loaded) (*Run, error) {
	return loadOnto(nodeOf(def, loaded.Head), loaded)
}

// CanCatchUp reports that the run, which was let go, can be brought up to date with a root's head.
// Another process may have added turns since.
func (r *Run) CanCatchUp(root store.Head) bool {
	isIdle := len(r.nodes) == 1 && r.root.turn == nil && len(r.root.calls) == 0
	return isIdle && root.UID == r.root.uid && root.Skip < r.root.seq && r.root.seq <= root.Seq
}

// CatchUpAfter returns the [store.Load.After] for [Run.CatchUp]. That reads the run's last entry again.
func (r *Run) CatchUpAfter() int64 { return r.root.seq - 1 }

// CatchUp is [Load] for the entries that the run lacks. The run itself is of no further use.
func (r *Run) CatchUp(loaded store.Loaded) (*Run, error) {
	first := loaded.Head.Seq - int64(len(loaded.Entries)) + 1
	if first != r.root.seq || len(loaded.Entries) == 0 {
		return nil, ErrNeedsMore
	}
	// A store that has lost commits may by now have another entry of that number.
	if _, at := journal.Heading(loaded.Entries[0]); !at.Equal(r.root.lastAt) {
		return nil, ErrNeedsMore
	}
	loaded.Entries = loaded.Entries[1:]
	return loadOnto(r.root, loaded)
}

// loadOnto makes a run of a root that has had the entries before those that are loaded.
func loadOnto(root *node, loaded store.Loaded) (*Run, error) {
	def := root.def
	r := &Run{root: root, identity: loaded.Head.Identity, storedWakeAt: loaded.Head.WakeAt.UTC()}
	if err := r.load(root, loaded.Agent); err != nil {
		return nil, err
	}
	byParent := map[string][]store.Agent{}
	isLoaded := map[string]bool{root.id: true}
	for _, d := range loaded.Descendants {
		byParent[d.Head.Parent] = append(byParent[d.Head.Parent], d)
		isLoaded[d.Head.ID] = true
	}
	if err := r.loadDescendants(byParent); err != nil {
		return nil, err
	}
	// An agent outlives its parent if it has a call in doubt, and a workflow until it is undone.
	for _, d := range loaded.Descendants {
		if isLoaded[d.Head.Parent] {
			continue
		}
		if err := r.load(nodeOf(def.find(d.Head.Name), d.Head), d); err != nil {
			return nil, err
		}
		if err := r.loadDescendants(byParent); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// loadDescendants loads those of the agent that was loaded last.
func (r *Run) loadDescendants(byParent map[string][]store.Agent) error {
	// r.nodes grows in this loop, as each agent's children are loaded.
	for i := len(r.nodes) - 1; i < len(r.nodes); i++ {
		parent := r.nodes[i]
		if err := r.loadChildren(parent, byParent[parent.id]); err != nil {
			return err
		}
	}
	return nil
}

func nodeOf(def *Definition, head store.Head) *node {
	n := newNode(head.UID, head.ID, head.Name, head.Parent)
	n.def = def
	return n
}

// load replays one agent's entries, and adds it to the run.
func (r *Run) load(n *node, stored store.Agent) error {
	head := stored.Head
	n.stored = head.Checkpoint
	n.seq = head.Seq - int64(len(stored.Entries))
	if err := n.replay(stored.Entries); err != nil {
		return err
	}
	// The head also counts the entries that were skipped.
	n.skip = head.Skip
	n.usage = UsageOf(head)
	if execution := journal.ReadExecution(head.Execution); execution != nil {
		n.lacksMarkers = !execution.Marked
	}
	r.addNode(n)
	return nil
}

// loadChildren loads a parent's sub-agents, and links each to the call that it is answering.
func (r *Run) loadChildren(parent *node, children []store.Agent) error {
	if len(children) == 0 {
		return nil
	}
	callOfChild := map[string]*call{}
	for _, c := range parent.calls {
		callOfChild[c.childID] = c
	}
	for _, stored := range children {
		def := parent.def.subAgent(stored.Head.Name)
		if def == nil {
			// A sub-agent that has begun can finish, although a deploy has given it to another parent.
			def = r.root.def.find(stored.Head.Name)
		}
		child := nodeOf(def, stored.Head)
		if err := r.load(child, stored); err != nil {
			return err
		}
		if c := callOfChild[child.id]; c != nil && child.turn != nil {
			linkSubAgent(c, child)
		}
	}
	return nil
}

// replay applies stored entries that follow n.seq.
func (n *node) replay(entries [][]byte) (err error) {
	var seq int64
	// Entries that are each well formed can still be in an order that no run writes.
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("journal of %s, entry %d: it does not follow from those before it: %v", n.id, seq, p)
		}
	}()
	for _, body := range entries {
		seq = n.seq + 1
		entry, at, err := journal.Decode(body)
		if err == nil {
			err = n.apply(entry, at)
		}
		if err != nil {
			return fmt.Errorf("journal of %s, entry %d: %w", n.id, seq, err)
		}
	}
	return nil
}
