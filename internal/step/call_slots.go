package step

// snippetsAtOnce is one, because each snippet starts from the variables that the last one left.
const snippetsAtOnce = 1

// slots limits how many calls of one kind an agent runs at once.
type slots struct {
	taken int
	// queue holds the calls that wait for a slot, oldest first.
	queue []*call
}

// take gives c a slot and reports true, or queues it for one and reports false.
func (s *slots) take(c *call, limit int) bool {
	if c.slot != nil {
		return true
	}
	if s.taken >= limit {
		s.queue = append(s.queue, c)
		return false
	}
	s.taken++
	c.slot = s
	return true
}

func (c *call) releaseSlot() {
	if c.slot != nil {
		c.slot.taken--
		c.slot = nil
	}
}

// startQueued advances the queued calls for as long as a slot is free.
func (r *Run) startQueued(s *slots, limit int) {
	for s.taken < limit && len(s.queue) > 0 {
		c := s.queue[0]
		s.queue = s.queue[1:]
		r.advanceCall(c)
	}
}
