package slot

import (
	"sync"
	"time"
)

// Provider finds how many requests a provider takes at once, and has the others wait.
//
// It lets out as many as it knows to be taken, and a few more on trial. Each trial that is not refused makes
// room for two, so the number doubles several times a second until the provider refuses one. It then
// falls to what the provider is working on, and stays there for a while before the trials begin again.
type Provider struct {
	*Pool

	// known is how many requests the provider is known to take at once.
	known int
	// trials is how many more may be out.
	trials int
	// round rises with each refusal that shows a new limit. What was sent in an earlier round shows nothing more.
	round int
	// pausedUntil is when the wait ends that the provider has asked for.
	pausedUntil time.Time
	// calmUntil is when trials begin again.
	calmUntil time.Time
	// refusingSince is the time of the first refusal since the last success, or zero.
	refusingSince time.Time
	// isDown reports that the provider takes nothing for now. No request is then held back,
	// so that each gets its own refusal, and its turn goes on to a fallback or is put off.
	isDown bool
}

// trial is what a provider's rule knows of one slot.
type trial struct {
	round int
	// isOpen reports that the slot is beyond the known number, and that nothing says yet whether it is taken.
	isOpen bool
}

const (
	// firstTrials is how many requests go out at once to a provider of which nothing is known.
	firstTrials = 64
	// refusalTime is how long a refusal takes at most, as a rule. A request that is out for longer counts as taken.
	refusalTime = 250 * time.Millisecond
	// longestPause is the longest that requests are held back while the provider takes none.
	longestPause = time.Minute
	// longestPauseWithFallback takes its place for requests that have somewhere else to go.
	longestPauseWithFallback = 5 * time.Second

	// The calm after a refusal is so many times the pause, so that trials cost a tenth of the time at most.
	calmPerPause = 10
	shortestCalm = time.Second
	longestCalm  = 20 * time.Second
)

// NewProvider returns the limit of a provider of which nothing is known.
func NewProvider() *Provider {
	p := &Provider{trials: firstTrials}
	p.Pool = newPool(&sync.Mutex{}, p)
	return p
}

// Limit returns how many requests may be out at once now, and reports whether the provider has ever refused one.
func (p *Provider) Limit() (limit int, hasRefused bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.limit(), p.round > 0
}

func (p *Provider) limit() int {
	if p.round == 0 {
		return p.known + p.trials
	}
	now := time.Now()
	switch {
	case now.Before(p.pausedUntil):
		return 0
	case now.Before(p.calmUntil):
		return p.known
	default:
		return p.known + p.trials
	}
}

func (p *Provider) take(s *Slot) bool {
	s.trial = trial{round: p.round, isOpen: p.taken >= p.known && !p.isDown}
	return p.isDown || p.taken < p.limit()
}

func (p *Provider) giveBack(*Slot) {}

// Sent says that the request of a slot is on its way.
func (p *Provider) Sent(s *Slot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.trial.isOpen {
		p.grantAfter(refusalTime, func() {
			if s.IsGranted() {
				p.endTrial(s)
			}
		})
	}
}

// endTrial counts a slot's request as taken.
func (p *Provider) endTrial(s *Slot) {
	if s.trial.isOpen && s.trial.round == p.round {
		p.known++
		p.trials++
	}
	s.trial.isOpen = false
}

// Answered releases a slot whose request has had its reply.
func (p *Provider) Answered(s *Slot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.endTrial(s)
	p.refusingSince = time.Time{}
	if p.isDown {
		p.isDown = false
		p.known = p.taken
		p.trials = firstTrials
	}
	s.releaseLocked()
}

// Refusal describes a request that has met a rate limit.
type Refusal struct {
	// Pause is the wait that the provider asked for, or zero.
	Pause time.Duration
	// OfRetry reports that the request has failed before.
	OfRetry bool
	// HasFallback reports that another model would take it over.
	HasFallback bool
}

// Refused releases a slot whose request has met a rate limit.
func (p *Provider) Refused(s *Slot, r Refusal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer s.releaseLocked()
	now := time.Now()
	if p.refusingSince.IsZero() {
		p.refusingSince = now
		if r.OfRetry {
			// Others have been answered since it was last refused, so the cause may be its own size.
			return
		}
	}
	if s.trial.round == p.round {
		p.round++
		p.known = p.taken
		p.trials = 1
	}
	p.known = max(p.known-1, 0)

	patience := longestPause
	if r.HasFallback {
		patience = longestPauseWithFallback
	}
	takesNothing := p.known == 0 && now.Sub(p.refusingSince) >= patience
	p.isDown = p.isDown || takesNothing || r.Pause > longestPause
	p.holdBack(now, r.Pause)
}

// holdBack sets the pause and the calm that follow a refusal.
func (p *Provider) holdBack(now time.Time, pause time.Duration) {
	if p.isDown {
		p.pausedUntil = time.Time{}
		p.calmUntil = time.Time{}
		return
	}
	if until := now.Add(pause); until.After(p.pausedUntil) {
		p.pausedUntil = until
		p.grantAfter(pause, func() {})
	}
	// A provider that is working on nothing did not refuse for the number of requests.
	p.calmUntil = time.Time{}
	if p.known > 0 {
		calm := min(max(calmPerPause*pause, shortestCalm), longestCalm)
		p.calmUntil = now.Add(calm)
		p.grantAfter(calm, func() {})
	}
}
