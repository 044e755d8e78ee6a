package slot

import (
	"sync"
	"sync/atomic"

	"github.com/legion-go/legion/internal/pace"
)

// Memory is a process's budget of bytes. Runs, idle runs and requests take their slots from it.
//
// A slot's bytes are an estimate of what its holder adds to the process, garbage included. The budget is divided so:
//
//	a half            idle runs are kept while less than this is in use, and large requests take no more
//	three quarters    runs and large requests are admitted up to this
//	seven eighths     past this, runs that have grown since they were admitted give way
//	the last eighth   is for the messages that are kept encoded
//	a sixteenth more  is for small requests, which so never wait behind large ones
type Memory struct {
	limit int64
	// muchInUse wakes [Memory.CollectSooner].
	muchInUse pace.Bell

	mu sync.Mutex
	// used changes only with the lock held.
	used atomic.Int64
	// pools are those whose slots may have room when used falls.
	pools []*Pool

	largeRequests *Pool
	smallRequests *Pool
}

// NewMemory returns a budget of so many bytes.
func NewMemory(limit int64) *Memory {
	m := &Memory{limit: limit, muchInUse: pace.NewBell()}
	m.largeRequests = m.addPool(&share{memory: m, upTo: limit / 4 * 3, mostBytes: limit / 2, admitsOne: true})
	m.smallRequests = m.addPool(&share{memory: m, upTo: noBound, mostBytes: limit / 16, admitsOne: true})
	return m
}

const noBound = 1 << 62

// ForEncoded returns how many bytes are set aside for encoded messages.
func (m *Memory) ForEncoded() int64 { return m.limit / 8 }

// Used returns how many bytes the slots have between them.
func (m *Memory) Used() int64 { return m.used.Load() }

// IsOverdrawn reports that runs have grown so far that some must give way.
func (m *Memory) IsOverdrawn() bool { return m.used.Load() > m.limit-m.ForEncoded() }

// Runs returns a new pool for at most so many runs. One is admitted whatever its size.
func (m *Memory) Runs(most int) *Pool {
	return m.addPool(&share{memory: m, upTo: m.limit / 4 * 3, mostBytes: noBound, most: most, admitsOne: true})
}

// IdleRuns returns a new pool for at most so many runs that are only kept in case they are needed.
func (m *Memory) IdleRuns(most int) *Pool {
	return m.addPool(&share{memory: m, upTo: m.limit / 2, mostBytes: noBound, most: most})
}

// Requests returns the pool for a request that needs so many bytes. One is admitted whatever its size.
func (m *Memory) Requests(bytes int64) *Pool {
	const small = 1 << 20
	if bytes <= small {
		return m.smallRequests
	}
	return m.largeRequests
}

// RequestsWaiting returns how many requests wait for their bytes.
func (m *Memory) RequestsWaiting() int { return m.smallRequests.Waiting() + m.largeRequests.Waiting() }

func (m *Memory) addPool(s *share) *Pool {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := newPool(&m.mu, s)
	m.pools = append(m.pools, p)
	return p
}

// share is the rule of one of a budget's pools.
type share struct {
	memory *Memory
	// upTo is how much of the whole budget may be in use once a slot is granted.
	upTo int64
	// mostBytes bounds the bytes of the pool's own slots.
	mostBytes int64
	// most, unless zero, bounds their number.
	most int
	// admitsOne has a slot granted whatever its size, if the pool has no other.
	admitsOne bool

	bytes int64
}

func (r *share) take(s *Slot) bool {
	isOnlyOne := s.pool.taken == 0 && r.admitsOne
	isFull := r.most > 0 && s.pool.taken >= r.most
	hasMemory := isOnlyOne || r.fits(s.bytes)
	if isFull || !hasMemory {
		return false
	}
	r.add(s.bytes)
	return true
}

func (r *share) giveBack(s *Slot) { r.free(s.bytes) }

func (r *share) fits(more int64) bool {
	return r.memory.used.Load()+more <= r.upTo && r.bytes+more <= r.mostBytes
}

func (r *share) add(bytes int64) {
	r.bytes += bytes
	if r.memory.used.Add(bytes) >= collectFrom {
		r.memory.muchInUse.Ring()
	}
}

func (r *share) free(bytes int64) {
	r.add(-bytes)
	for _, p := range r.memory.pools {
		p.grantWaiting()
	}
}

// Resize changes the bytes of a slot that a [Memory] has granted. It never waits, and so may overdraw the budget.
func (s *Slot) Resize(bytes int64) { s.resize(bytes, true) }

// TryResize is Resize if the slot would be granted at its new size, and reports whether it would.
func (s *Slot) TryResize(bytes int64) bool { return s.resize(bytes, false) }

func (s *Slot) resize(bytes int64, mayOverdraw bool) bool {
	p := s.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if !s.IsGranted() {
		return false
	}
	r := p.rule.(*share)
	more := bytes - s.bytes
	if more > 0 && !mayOverdraw && p.taken > 1 && !r.fits(more) {
		return false
	}
	s.bytes = bytes
	if more < 0 {
		r.free(-more)
	} else {
		r.add(more)
	}
	return true
}
