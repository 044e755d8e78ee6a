package legion

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

// checkFinished refuses a root that has unfinished work, and names that work.
// It returns the head that it has judged.
func (rt *Runtime) checkFinished(ctx context.Context, id string) (store.Head, error) {
	loaded, err := rt.load(ctx, store.Load{ID: id})
	if err == nil && loaded.Head.Status != Idle {
		// Only the journals tell of a call that a crash interrupted, until the run is recovered.
		loaded, err = rt.load(ctx, store.Load{ID: id, Journals: true})
	}
	head := loaded.Head
	if err != nil {
		return head, err
	}
	if head.Live {
		return head, errOwned(id)
	}
	var work unfinished
	if head.Status != Idle {
		work.addRun(loaded)
	}
	work.addMessages(head.Messages - head.Turn)
	if err := work.addDeliveries(ctx, rt, id); err != nil {
		return head, err
	}
	return head, work.refusal(id)
}

// unfinished is what deleting a root would lose.
type unfinished struct {
	// parts are phrases such as "an open question", each listed once.
	parts []string
	// inDoubt reports that the record of a call in doubt would be lost.
	inDoubt bool
}

func (u *unfinished) add(format string, args ...any) {
	if part := fmt.Sprintf(format, args...); !slices.Contains(u.parts, part) {
		u.parts = append(u.parts, part)
	}
}

func (u *unfinished) addRun(loaded store.Loaded) {
	run, err := step.Load(nil, loaded)
	if err != nil {
		u.inDoubt = true
		u.add("a journal that cannot be read, and so may hold a call in doubt (%v)", err)
		return
	}
	for _, tool := range run.Unsettled() {
		u.addDoubt(tool)
	}
	for _, request := range run.Pending() {
		switch request.Kind {
		case agent.WaitInDoubt:
			u.addDoubt(request.Tool)
		case agent.WaitApproval:
			u.add("an open approval of %s", request.Tool)
		case agent.WaitSignal:
			u.add("a wait for the signal %q", request.Signal)
		case agent.WaitResult:
			u.add("a wait for the result of %s", request.Tool)
		default:
			u.add("an open %s", request.Kind)
		}
	}
	for _, task := range run.Tasks() {
		u.add("a background call of %s", task.Tool)
	}
	if run.HasOpenWorkflow() {
		u.add("a workflow that has not ended, whose compensations would never run")
	}
	if len(u.parts) == 0 && run.Open() && loaded.Head.Status != Failed {
		u.add("an unfinished turn")
	}
}

func (u *unfinished) addDoubt(tool string) {
	u.inDoubt = true
	u.add("the only record of a call of %s that may have taken effect", tool)
}

func (u *unfinished) addMessages(unread int64) {
	if unread == 1 {
		u.add("an unread message")
	} else if unread > 1 {
		u.add("%d unread messages", unread)
	}
}

func (u *unfinished) addDeliveries(ctx context.Context, rt *Runtime, id string) error {
	for _, status := range deliveryStatuses {
		if status == DeliverySent || status == DeliveryDiscarded {
			continue
		}
		unsent, _, err := rt.deliveries(ctx, DeliveryFilter{AgentID: id, Status: status})
		if err != nil {
			return err
		}
		for _, d := range unsent {
			u.add("an unsent delivery to %s", d.Channel)
		}
	}
	return nil
}

// refusal is nil if nothing would be lost.
func (u *unfinished) refusal(id string) error {
	if len(u.parts) == 0 {
		return nil
	}
	last := len(u.parts) - 1
	all := u.parts[last]
	if last > 0 {
		all = strings.Join(u.parts[:last], ", ") + " and " + all
	}
	err := refuse(ErrUnfinished, "%s has %s: settle that first, or force the deletion", id, all)
	if u.inDoubt {
		return refuse(ErrInDoubt, "%w", err)
	}
	return err
}
