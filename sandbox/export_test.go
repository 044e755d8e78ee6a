package sandbox

// Running counts the scripts whose Advance has been sent to a worker and not answered.
func (s *Sandbox) Running() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := 0
	for _, p := range s.workers {
		n += p.busy()
	}
	return n
}
