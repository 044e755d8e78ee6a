package step

import "github.com/legion-go/legion/agent"

// A process admits runs by an estimate of the memory that each needs. The factors are from the benchmark's
// workloads on memory. They allow for the garbage that lies between two collections.
const (
	// agentMemory is what an agent needs however short its history, with its connection to a provider.
	agentMemory = 64 << 10
	// messageMemory and callMemory are what a message and an open call hold besides their text.
	messageMemory = 300
	callMemory    = 1000
	// heldTenths is the memory for each ten bytes that a run keeps.
	heldTenths = 25
	// passingFactor is the memory for each byte of its largest message, for the copies that storing and sending make.
	passingFactor = 4
)

// MemoryFor returns the memory that a run needs for a message of so many bytes.
func MemoryFor(messageBytes int64) int64 { return memoryOf(messageBytes, messageBytes) }

// LeastMemory is what the smallest run needs.
const LeastMemory = agentMemory

func memoryOf(held, largest int64) int64 { return held*heldTenths/10 + largest*passingFactor }

// memory returns about how much the run needs.
func (r *Run) memory() int64 {
	var held, largest int
	for _, n := range r.nodes {
		held += n.histories.shared.held + n.heldForHooks
		largest = max(largest, n.histories.shared.largest)
		for _, value := range n.bindings {
			held += len(value)
		}
		for _, signal := range n.signals {
			held += messageMemory + len(signal.Value)
		}
		if n.turn != nil {
			held += n.turn.heldByCalls
		}
	}
	return int64(len(r.nodes))*agentMemory + memoryOf(int64(held), int64(largest))
}

// storedMemory rounds a run's memory up to what its head is to hold. That changes seldom, and never
// for a small run, since a write that changes it costs more.
func storedMemory(memory int64) int64 {
	const small = 256 << 10
	if memory <= small {
		return 0
	}
	rounded := int64(small)
	for rounded < memory {
		rounded += rounded / 4
	}
	return rounded
}

// bytesIn returns how many bytes a message holds.
func bytesIn(m *agent.Message) int {
	size := messageMemory + len(m.Content) + len(m.Opaque)
	for _, c := range m.ToolCalls {
		size += len(c.Arguments)
	}
	for _, image := range m.Images {
		size += len(image.Data) + len(image.URL)
	}
	for _, file := range m.Files {
		size += len(file.Data)
	}
	return size
}
