package legion

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/encryption"
	"github.com/legion-go/legion/internal/journal"
	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/schedule"
	"github.com/legion-go/legion/store"
)

// Erasure is what [Runtime.Erase] has removed, or would.
type Erasure struct {
	// Selector is the one that was given. If that had a user alone, this also has the tenant.
	Selector Selector `json:"selector"`
	// Conversations has the ids of the conversations, forks and workflows.
	Conversations []string `json:"conversations"`
	// Unfinished counts those of them that had work left, which is now never done.
	Unfinished     int   `json:"unfinished"`
	SubAgents      int   `json:"sub_agents"`
	Entries        int64 `json:"entries"`
	UnreadMessages int64 `json:"unread_messages"`
	Deliveries     int   `json:"deliveries"`
	// UnsentDeliveries counts those of the Deliveries that were neither sent nor discarded.
	UnsentDeliveries int `json:"unsent_deliveries"`
	// Schedules has their names.
	Schedules []string `json:"schedules"`
	// Usage reports that the record of what the tenant has spent went too.
	Usage bool `json:"usage"`
	// InDoubt has the calls that may have taken effect. No other record of them is left.
	InDoubt []ErasedCall `json:"in_doubt,omitempty"`
	// Left is what could not be removed.
	Left []Leftover `json:"left,omitempty"`
}

// ErasedCall is a call with no outcome, whose record an erasure removes.
type ErasedCall struct {
	AgentID string `json:"agent_id"`
	// Tool and Key, its idempotency key, are empty if the journal could not be read, and so may have held any call.
	Tool string `json:"tool,omitempty"`
	Key  string `json:"key,omitempty"`
}

// Leftover is a conversation or a schedule that an erasure has left.
type Leftover struct {
	AgentID  string `json:"agent_id,omitempty"`
	Schedule string `json:"schedule,omitempty"`
	// Reason also says what to do.
	Reason string `json:"reason"`
}

// Erase removes all that a selector matches from the runtime's own store: conversations, forks and workflows,
// with all that [Runtime.Delete] removes, and the schedules that match or that send to one of those. With a tenant
// alone it also removes that tenant's usage. Erasing a part of a tenant leaves its budget as it is.
//
// A run that is under way, in any process, is dropped where it stands. No compensation runs.
// A schedule that is in a configuration would come back, so it is paused and left.
//
// The report is valid whatever the error, which is [ErrUnfinished] if something is left.
// After any error, or a crash, call Erase again.
func (rt *Runtime) Erase(ctx context.Context, selector Selector, options ...RemovalOption) (Erasure, error) {
	e := &eraser{rt: rt, removal: removalOf(options), stopped: map[uuid.UUID]bool{}}
	e.report = Erasure{Conversations: []string{}, Schedules: []string{}}
	var err error
	if e.report.Selector, err = rt.resolveSelector(ctx, selector); err != nil {
		return e.report, err
	}
	// Schedules go first: they start conversations, and some are found only through theirs.
	for _, erase := range []func(context.Context) error{e.eraseSchedules, e.eraseRoots, e.eraseUsage} {
		if err := erase(ctx); err != nil {
			return e.report, err
		}
	}
	if left := e.report.Left; len(left) > 0 && !e.isDryRun {
		return e.report, refuse(ErrUnfinished, "not all is erased (%d left): %s", len(left), left[0].Reason)
	}
	return e.report, nil
}

// eraser is one call of [Runtime.Erase].
type eraser struct {
	rt *Runtime
	removal
	report Erasure
	// stopped holds, by UID, the roots whose owners have been told to drop them.
	stopped map[uuid.UUID]bool
}

func (e *eraser) eraseSchedules(ctx context.Context) error {
	for each, err := range e.rt.selectedSchedules(ctx, e.report.Selector) {
		if err == nil {
			err = e.eraseSchedule(ctx, each)
		}
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return nil
}

func (e *eraser) eraseSchedule(ctx context.Context, s schedule.Status) error {
	isConfigured, err := e.rt.scheduler.IsConfigured(ctx, s.Name)
	switch {
	case err != nil:
		return err
	case e.isDryRun:
	case isConfigured:
		err = e.rt.scheduler.Pause(ctx, s.Name)
	default:
		err = e.rt.RemoveSchedule(ctx, s.Name)
	}
	switch {
	case err != nil:
		return err
	case isConfigured:
		const format = "the schedule %s is in a configuration, so an erasure only pauses it: " +
			"take it out there, deploy, and run `legion schedules remove %[1]s`"
		e.report.Left = append(e.report.Left, Leftover{Schedule: s.Name, Reason: fmt.Sprintf(format, s.Name)})
	default:
		e.report.Schedules = append(e.report.Schedules, s.Name)
	}
	return nil
}

// leaseMargin is how long past a frozen owner's lease an erasure waits for that process to be reaped.
const leaseMargin = 5 * time.Second

// eraseRoots goes over the roots until it finds none. More than one round is needed for
// those that were running, and for those that were being created or forked.
func (e *eraser) eraseRoots(ctx context.Context) error {
	found, running, err := e.eraseRound(ctx)
	if e.isDryRun {
		return err
	}
	deadline := time.Now().Add(e.rt.settings.Lease + leaseMargin)
	for round := 1; err == nil && found > 0 && time.Now().Before(deadline); round++ {
		if len(running) > 0 {
			if err := e.awaitOwners(ctx, round); err != nil {
				return err
			}
		}
		found, running, err = e.eraseRound(ctx)
	}
	if err != nil {
		return err
	}
	for _, root := range running {
		reason := fmt.Sprintf("a process has not let go of %s: stop that process, and erase again", root.ID)
		e.report.Left = append(e.report.Left, Leftover{AgentID: root.ID, Reason: reason})
	}
	if found > len(running) {
		const reason = "new conversations keep coming: stop what sends them, and erase again"
		e.report.Left = append(e.report.Left, Leftover{Reason: reason})
	}
	return nil
}

// awaitOwners gives the live ones a moment to let go, and has the dead ones reaped.
func (e *eraser) awaitOwners(ctx context.Context, round int) error {
	host, err := e.rt.host(ctx)
	if err != nil {
		return err
	}
	if _, err := host.Reap(ctx); err != nil {
		return actors.Unavailable(ctx, err)
	}
	if !pace.Sleep(ctx, pace.Backoff(round)) {
		return ctx.Err()
	}
	return nil
}

// eraseRound returns how many roots it found, and those that it could only ask to stop.
func (e *eraser) eraseRound(ctx context.Context) (found int, running []store.Head, err error) {
	for root, err := range e.report.Selector.roots(ctx, e.rt.settings.Store) {
		if err != nil {
			return found, running, err
		}
		found++
		if err := e.eraseRoot(ctx, root); errors.Is(err, ErrAlreadyRunning) {
			running = append(running, root)
		} else if err != nil && !errors.Is(err, ErrNotFound) {
			return found, running, err
		}
	}
	// This comes last, since the place of each would otherwise go to one that is queued, and start its turn.
	for _, root := range running {
		if err := e.stop(ctx, root); err != nil && !errors.Is(err, ErrNotFound) {
			return found, running, err
		}
	}
	return found, running, nil
}

// stop has the owner of a root drop it. A cancel would not do: it runs compensations, and starts the next turn.
func (e *eraser) stop(ctx context.Context, root store.Head) error {
	if e.stopped[root.UID] {
		return nil
	}
	e.stopped[root.UID] = true
	return e.rt.signal(ctx, root, journal.Signal{Erase: true}, uuid.New(), decision{detach: true})
}

// eraseRoot removes a root, and adds it to the report. It returns [ErrAlreadyRunning] for one that has a live owner.
func (e *eraser) eraseRoot(ctx context.Context, root store.Head) error {
	if root.Live && !e.isDryRun {
		return errOwned(root.ID)
	}
	its, err := e.takeStock(ctx, root)
	if err != nil {
		return err
	}
	if !e.isDryRun {
		if err := e.delete(ctx, root, its.InDoubt); err != nil {
			return err
		}
	}
	r := &e.report
	r.Conversations = append(r.Conversations, root.ID)
	r.Unfinished += its.Unfinished
	r.SubAgents += its.SubAgents
	r.Entries += its.Entries
	r.UnreadMessages += its.UnreadMessages
	r.Deliveries += its.Deliveries
	r.UnsentDeliveries += its.UnsentDeliveries
	r.InDoubt = append(r.InDoubt, its.InDoubt...)
	return nil
}

func (e *eraser) delete(ctx context.Context, root store.Head, inDoubt []ErasedCall) error {
	host, err := e.rt.host(ctx)
	if err != nil {
		return err
	}
	// The log comes first, since a crash would lose the report.
	for _, call := range inDoubt {
		e.rt.settings.Logger.Warn("erasing the record of a call that may have taken effect",
			"agent_id", call.AgentID, "tool", call.Tool, "key", call.Key)
	}
	return deleteRoot(ctx, host, root, time.Time{})
}

// takeStock counts what belongs to one root.
func (e *eraser) takeStock(ctx context.Context, root store.Head) (its Erasure, err error) {
	s := e.rt.settings.Store
	// The head may have been listed a while ago.
	current, err := actors.Find(ctx, s, root.ID)
	if err != nil {
		return its, err
	}
	its.Entries = current.Seq
	its.UnreadMessages = current.Messages - current.Turn
	if current.Status != Idle || its.UnreadMessages > 0 {
		its.Unfinished = 1
	}
	for sub, err := range actors.Heads(ctx, s, store.Filter{Root: root.ID}) {
		if err != nil {
			return its, actors.Unavailable(ctx, err)
		}
		its.SubAgents++
		its.Entries += sub.Seq
	}
	for d, err := range deliveriesOf(ctx, s, root.ID) {
		if err != nil {
			return its, err
		}
		its.Deliveries++
		if d.Status != DeliverySent && d.Status != DeliveryDiscarded {
			its.UnsentDeliveries++
		}
	}
	if current.Status != Idle {
		its.InDoubt, err = doubtfulCalls(ctx, s, root.ID)
	}
	return its, err
}

func doubtfulCalls(ctx context.Context, s store.Store, rootID string) (calls []ErasedCall, err error) {
	loaded, err := actors.LoadOne(ctx, s, store.Load{ID: rootID, Journals: true})
	var run *step.Run
	if err == nil {
		run, err = step.Load(nil, loaded)
	} else if !errors.Is(err, encryption.ErrUnreadable) {
		return nil, err
	}
	if err != nil {
		return []ErasedCall{{AgentID: rootID}}, nil //nolint:nilerr // A journal that is damaged must go too.
	}
	for _, call := range run.DoubtfulCalls() {
		calls = append(calls, ErasedCall(call))
	}
	return calls, nil
}

func (e *eraser) eraseUsage(ctx context.Context) error {
	if !e.report.Selector.isWholeTenant() {
		return nil
	}
	s := e.rt.settings.Store
	tenant := *e.report.Selector.Tenant
	uses, err := s.Usage(ctx, store.UsageFilter{Tenant: tenant})
	if err == nil && !e.isDryRun {
		err = s.DeleteUsage(ctx, tenant)
	}
	if err != nil {
		return actors.Unavailable(ctx, err)
	}
	e.report.Usage = len(uses) > 0
	return nil
}
