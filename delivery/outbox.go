package delivery

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/actors"
	"github.com/legion-go/legion/internal/pace"
	"github.com/legion-go/legion/store"
)

const (
	// mostSends is how many deliveries one process works on at once, for each channel.
	mostSends = 32
	// pollEvery is how often it looks for retries that are due, and for what other processes left.
	pollEvery = time.Second
	// storeTimeout bounds one call of the store.
	storeTimeout = 10 * time.Second
)

// OutboxConfig is what an outbox runs with. Its channels have passed [Check].
type OutboxConfig struct {
	Channels []Channel
	// OnDemand sends only for the agents that this process added deliveries to.
	OnDemand bool
	// Grace is how long Close waits for sends.
	Grace time.Duration
}

// Outbox works on the deliveries of one store.
type Outbox struct {
	OutboxConfig
	host  *actors.Host
	lanes []*lane
	stops []func()
	// sending ends when sends in flight are to be given up.
	sending context.Context
	giveUp  context.CancelFunc

	mu sync.Mutex
	// agents are those that an on-demand outbox sends for.
	agents map[string]bool
}

// lane is one channel's share of the work, so that a slow channel holds up no other.
type lane struct {
	Channel
	bell pace.Bell
	// working, under the outbox's lock, holds the deliveries that are claimed.
	working map[uuid.UUID]bool
}

// NewOutbox returns an outbox that has not started.
func NewOutbox(config OutboxConfig) *Outbox {
	o := &Outbox{OutboxConfig: config, agents: map[string]bool{}}
	for _, c := range config.Channels {
		o.lanes = append(o.lanes, &lane{Channel: c, bell: pace.NewBell(), working: map[uuid.UUID]bool{}})
	}
	return o
}

// Start begins to send, as the process of host.
func (o *Outbox) Start(tree *actors.Tree, host *actors.Host) {
	o.host = host
	o.sending, o.giveUp = context.WithCancel(context.Background())
	for _, l := range o.lanes {
		o.stops = append(o.stops, tree.Permanent("deliveries to "+l.Name, func(ctx context.Context) { o.serve(ctx, l) }))
	}
}

// Added says that a root has a new delivery.
func (o *Outbox) Added(rootID string) {
	if o.OnDemand {
		o.mu.Lock()
		o.agents[rootID] = true
		o.mu.Unlock()
	}
	o.Look()
}

// Look has the outbox look for work now.
func (o *Outbox) Look() {
	for _, l := range o.lanes {
		l.bell.Ring()
	}
}

func (o *Outbox) serve(ctx context.Context, l *lane) {
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	for {
		o.claim(l)
		select {
		case <-ctx.Done():
			return
		case <-l.bell:
		case <-poll.C:
		}
	}
}

// claim starts work on what is due, and reports whether the lane has or had any.
// It leaves a store that fails to the next poll: the lease keeper reports the outage.
func (o *Outbox) claim(l *lane) (busy bool) {
	h := o.host
	o.mu.Lock()
	claim := store.DeliveryClaim{Process: h.Process(), Channels: []string{l.Name}, Working: slices.Collect(maps.Keys(l.working)), Limit: mostSends - len(l.working)}
	if o.OnDemand {
		claim.AgentIDs = slices.Collect(maps.Keys(o.agents))
	}
	o.mu.Unlock()
	asked := time.Now()
	if claim.Limit == 0 || (o.OnDemand && len(claim.AgentIDs) == 0) || !h.Leased(asked) {
		return len(claim.Working) > 0
	}
	// A claim that is cut short may have marked a delivery as started, so a shutdown does not cut it.
	ctx, cancel := context.WithTimeout(o.sending, storeTimeout)
	defer cancel()
	claimed, _ := h.Store.ClaimDeliveries(ctx, claim)
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, d := range claimed {
		l.working[d.ID] = true
		go o.work(l, d, asked)
	}
	return len(claim.Working)+len(claimed) > 0
}

func (o *Outbox) finish(l *lane, id uuid.UUID) {
	o.mu.Lock()
	delete(l.working, id)
	o.mu.Unlock()
	l.bell.Ring()
}

// Close waits for the sends in flight, for the grace period at most. An
// on-demand outbox first sends what is due, since its process is about to exit.
func (o *Outbox) Close() {
	deadline := time.AfterFunc(o.Grace, o.giveUp)
	defer deadline.Stop()
	defer o.giveUp()
	for _, stop := range o.stops {
		stop()
	}
	var wg sync.WaitGroup
	for _, l := range o.lanes {
		wg.Go(func() {
			for o.busy(l) {
				select {
				case <-l.bell:
				case <-o.sending.Done():
					return
				}
			}
		})
	}
	wg.Wait()
}

func (o *Outbox) busy(l *lane) bool {
	if o.OnDemand {
		return o.claim(l)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(l.working) > 0
}
