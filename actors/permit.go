package actors

// permit is one holder's share of a limit. The capacity of pool is the limit, and its length is how much is in use.
type permit struct {
	pool chan struct{}
	held bool
}

// take gets the permit if there is room, and reports whether it is now held. It never waits.
func (p *permit) take() bool {
	if !p.held {
		select {
		case p.pool <- struct{}{}:
			p.held = true
		default:
		}
	}
	return p.held
}

// release gives the permit back, if it is held.
func (p *permit) release() {
	if p.held {
		p.held = false
		<-p.pool
	}
}
