// Package stack starts goroutines whose stack already has room for a step.
//
// A goroutine begins with a small stack. When that runs out in the middle of JSON
// or schema code, Go copies it and adjusts every frame, several times for each
// message. Growing it once, while it is still empty, is much cheaper.
package stack

// Go runs fn on a new goroutine with a grown stack.
func Go(fn func()) {
	go func() {
		grow(0)
		fn()
	}()
}

// grow needs a large frame, so calling it makes Go enlarge the stack. It does not touch the frame when i is 0.
//
//go:noinline
func grow(i int) byte {
	if i == 0 {
		return 0
	}
	var room [10 << 10]byte
	return room[i]
}

// Dispatcher has protoactor run an actor with [Go].
type Dispatcher struct{}

// Schedule runs an actor until it has no message left.
func (Dispatcher) Schedule(fn func()) { Go(fn) }

// Throughput is how many messages an actor takes before it yields. It is protoactor's default.
func (Dispatcher) Throughput() int { return 300 }
