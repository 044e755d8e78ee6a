package sandbox

import (
	"hash/maphash"

	"github.com/legion-go/legion/agent"
)

// maxSuspects bounds the memory taken by suspects that are never replayed.
const maxSuspects = 1 << 16

// quarantine finds the snippet that crashes workers. All that were running in
// a worker when it crashed are suspects. They are replayed in a separate worker
// that runs one at a time, so a crash there has exactly one cause.
type quarantine struct {
	worker   *process
	suspects map[uint64]bool
}

var fingerprintSeed = maphash.MakeSeed()

// fingerprint is the same for a snippet and its replays.
func fingerprint(snippet *agent.Snippet) uint64 {
	return maphash.String(fingerprintSeed, snippet.Code) ^ snippet.Seed
}

func (q *quarantine) holds(snippet *agent.Snippet) bool {
	return len(q.suspects) > 0 && q.suspects[fingerprint(snippet)]
}

// addSuspect makes a snippet's replays run in quarantine.
func (s *Sandbox) addSuspect(snippet *agent.Snippet) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := &s.quarantine
	if q.suspects == nil || len(q.suspects) >= maxSuspects {
		q.suspects = map[uint64]bool{}
	}
	q.suspects[fingerprint(snippet)] = true
}

// removeSuspect lets a snippet that has run to its end use the ordinary workers again.
func (s *Sandbox) removeSuspect(snippet *agent.Snippet) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.quarantine.suspects, fingerprint(snippet))
}
