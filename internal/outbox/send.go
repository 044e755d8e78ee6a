package outbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/delivery"
	"github.com/legion-go/legion/internal/supervise"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/store"
)

// retries are the waits after the first failed attempt, the second, and so on.
var retries = []time.Duration{5 * time.Second, 25 * time.Second, 2 * time.Minute, 10 * time.Minute}

const (
	// reconcileFor is how long after a send's deadline a reconciler that fails is asked again.
	reconcileFor = 10 * time.Minute
	// lenience is how long past its deadline a channel may take to answer its context.
	lenience = time.Second
)

// outcome is what is to become of a delivery.
type outcome struct {
	status store.DeliveryStatus
	delay  time.Duration
	cause  error
}

// work takes a delivery, which was claimed no earlier than asked, one step on.
func (o *Outbox) work(l *lane, d store.Delivery, asked time.Time) {
	defer o.finish(l, d.ID)
	var out outcome
	switch {
	case d.Status == store.DeliveryUnknown:
		out = o.decide(l, d)
	case !o.host.Leased(asked):
		// A peer may have taken the delivery over. If not, it goes back unsent.
		d.Attempts--
		out = outcome{status: store.DeliveryPending}
	default:
		out = o.send(l, d)
	}
	o.record(l, d, out)
}

func (o *Outbox) send(l *lane, d store.Delivery) outcome {
	var m delivery.Message
	if err := json.Unmarshal(d.Body, &m); err != nil {
		return outcome{status: store.DeliveryFailed, cause: err}
	}
	// Past the marker's deadline a reconciler may say "not done", so the send ends by then.
	_, err := within(o, d.StartedAt.Add(l.Timeout).Sub(o.host.Now()), func(ctx context.Context) (struct{}, error) {
		if err := ctx.Err(); err != nil {
			return struct{}{}, agent.NotDone(err)
		}
		return struct{}{}, l.Send(ctx, m)
	})
	switch {
	case err == nil:
		return outcome{status: store.DeliverySent}
	case errors.Is(err, delivery.ErrRejected):
		return outcome{status: store.DeliveryFailed, cause: err}
	case errors.Is(err, agent.ErrNotDone), l.Guarantee == agent.GuaranteeAtLeastOnce:
		return again(d, err)
	default:
		return outcome{status: store.DeliveryUnknown, cause: err}
	}
}

// again schedules the next attempt, if there is one left.
func again(d store.Delivery, cause error) outcome {
	if d.Attempts > len(retries) {
		return outcome{status: store.DeliveryFailed, cause: fmt.Errorf("gave up after %d attempts: %w", d.Attempts, cause)}
	}
	return outcome{store.DeliveryPending, retries[max(d.Attempts, 1)-1], cause}
}

// decide settles a delivery whose outcome is unknown.
func (o *Outbox) decide(l *lane, d store.Delivery) outcome {
	why := d.LastError
	if why == "" {
		why = "its sender stopped before recording an answer"
	}
	switch {
	case l.Guarantee == agent.GuaranteeAtLeastOnce:
		return again(d, errors.New(why))
	case l.Reconcile == nil:
		return outcome{status: store.DeliveryFailed, cause: fmt.Errorf("it may have arrived, and the channel has no reconciler: %s", why)}
	}
	untilDeadline := d.StartedAt.Add(l.Timeout).Sub(o.host.Now())
	verdict, err := within(o, l.Timeout, func(ctx context.Context) (agent.Verdict, error) { return l.Reconcile(ctx, d.ID.String()) })
	switch {
	case err != nil && untilDeadline > -reconcileFor:
		return outcome{store.DeliveryUnknown, max(retries[0], -untilDeadline), fmt.Errorf("the reconciler failed: %w", err)}
	case err != nil:
		return outcome{status: store.DeliveryFailed, cause: fmt.Errorf("it may have arrived, and the reconciler keeps failing: %w", err)}
	case verdict.Status == agent.VerdictDone:
		return outcome{status: store.DeliverySent}
	case untilDeadline >= 0:
		// The send may still be under way somewhere.
		return outcome{store.DeliveryUnknown, untilDeadline + time.Millisecond, errors.New(why)}
	case verdict.Status == agent.VerdictNotDone:
		return again(d, fmt.Errorf("the reconciler says that it did not arrive: %s", why))
	default:
		return outcome{status: store.DeliveryFailed, cause: fmt.Errorf("it may have arrived, and the reconciler does not know: %s", why)}
	}
}

// within calls a channel's code, and outlasts its panic or its ignoring the timeout.
func within[T any](o *Outbox, timeout time.Duration, fn func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(o.sending, timeout)
	defer cancel()
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		var r result
		r.err = supervise.Try(func() (err error) {
			if r.value, err = fn(ctx); err != nil {
				_ = err.Error() // The channel's code too.
			}
			return err
		})
		done <- r
	}()
	select {
	case r := <-done:
		var p *supervise.Panic
		if errors.As(r.err, &p) {
			o.host.Log.Error("a channel panicked", "error", p.Value, "stack", p.Stack)
		}
		return r.value, r.err
	case <-time.After(max(timeout, 0) + lenience):
		var zero T
		return zero, errors.New("timed out")
	}
}

// record stores an outcome. It keeps trying while the store is down, since an
// answer that is lost turns a delivery that arrived into one that may have.
func (o *Outbox) record(l *lane, d store.Delivery, out outcome) {
	h := o.host
	update := store.DeliveryUpdate{ID: d.ID, Version: d.Version, Status: out.status, Delay: out.delay, Attempts: d.Attempts}
	log := h.Log.With("agent_id", d.AgentID, "delivery", d.ID, "channel", l.Name)
	if out.cause != nil {
		update.LastError = text.Clip(text.Valid(out.cause.Error()), 2000)
	}
	for failures := 1; ; failures++ {
		ctx, cancel := context.WithTimeout(o.sending, storeTimeout)
		err := supervise.Try(func() error { return h.Store.UpdateDelivery(ctx, update) })
		cancel()
		// A refusal of a resend most often means that the first try was applied.
		refused := errors.Is(err, store.ErrFenced) || errors.Is(err, store.ErrNotFound)
		if err == nil || (refused && failures > 1) {
			break
		}
		if refused || !supervise.Sleep(o.sending, supervise.Backoff(failures)) {
			log.Warn("the outcome of a delivery was not recorded", "outcome", out.status, "error", err)
			return
		}
	}
	h.Telemetry.Delivered(l.Name, out.status)
	switch {
	case out.status == store.DeliveryFailed:
		log.Error("delivery failed", "cause", update.LastError)
	case out.cause != nil:
		log.Warn("delivery not confirmed", "status", out.status, "retry_in", out.delay, "cause", update.LastError)
	}
}
