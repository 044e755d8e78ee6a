package actors

// Go runs fn on a new goroutine that has room for a step. A goroutine starts
// with a small stack, and growing that in the middle of JSON or schema code
// copies and adjusts every frame, several times over, at each message.
func Go(fn func()) {
	go func() {
		grow(0)
		fn()
	}()
}

// grow has a large frame, which it does not touch when i is 0.
//
//go:noinline
func grow(i int) byte {
	if i == 0 {
		return 0
	}
	var room [10 << 10]byte
	return room[i]
}

// Dispatcher runs an actor's mailbox with [Go].
type Dispatcher struct{}

// Schedule runs a mailbox until it is empty.
func (Dispatcher) Schedule(fn func()) { Go(fn) }

// Throughput is how many messages a mailbox takes before it yields: the library's default.
func (Dispatcher) Throughput() int { return 300 }
