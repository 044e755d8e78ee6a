package legion

import (
	"context"
	"time"

	"github.com/legion-go/legion/internal/slot"
	"github.com/legion-go/legion/internal/trouble"
)

const (
	// requestFactor is the memory for each byte of a message, for the copies that reading, checking and storing make.
	requestFactor = 12
	// reservePatience is how long [Runtime.Reserve] waits.
	reservePatience = 2 * time.Second
)

type reservationKey struct{}

// Reserve sets aside memory for a request of so many bytes. It is for a server to call before it reads a large body,
// so that many at once cannot pass [Limits.MemoryBytes]. If there is no room within two seconds, it refuses
// with [ErrOverloaded].
//
// A message that is sent with the returned context uses this memory, and frees it once it is stored.
// Call release when the request is over in any case. A message that has no reservation waits for its memory.
func (rt *Runtime) Reserve(ctx context.Context, bytes int64) (reserved context.Context, release func(), err error) {
	patience, cancel := context.WithTimeout(ctx, reservePatience)
	defer cancel()
	memory, err := rt.awaitMemory(patience, bytes)
	if ctx.Err() != nil {
		memory.Release()
		return nil, nil, ctx.Err()
	}
	if err != nil {
		rt.trouble.Report(trouble.Fault{Kind: trouble.Overloaded, Subject: "a request was refused"})
		return nil, nil, refuse(ErrOverloaded, "this process has no memory free for a request of %d bytes, "+
			"and has stored nothing of it: send it again shortly", bytes)
	}
	return context.WithValue(ctx, reservationKey{}, memory), memory.Release, nil
}

// memoryForMessage returns the slot to release once a message is stored: that of a reservation, or else a new one.
func (rt *Runtime) memoryForMessage(ctx context.Context, bytes int) (*slot.Slot, error) {
	if reserved, _ := ctx.Value(reservationKey{}).(*slot.Slot); reserved.IsGranted() {
		return reserved, nil
	}
	return rt.awaitMemory(ctx, int64(bytes))
}

func (rt *Runtime) awaitMemory(ctx context.Context, requestBytes int64) (*slot.Slot, error) {
	memory := requestFactor * max(requestBytes, 0)
	return rt.capacity.Memory.Requests(memory).Wait(ctx, memory)
}
