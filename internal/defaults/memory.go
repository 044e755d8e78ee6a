package defaults

import "runtime/debug"

// LeastMemory is the smallest budget of memory that may be set. A smaller one was meant as megabytes.
const LeastMemory = 1_000_000

// Turns and the sandbox's workers have a budget each, and in a container one limit holds for both. So the
// defaults are shares of Go's memory limit, and leave a quarter of it to the rest of the program.

// TurnMemory returns the default budget for turns and messages, in bytes.
func TurnMemory() int { return atMostOneGigabyte(memoryLimit() / 2) }

// SandboxMemory returns the default budget for a sandbox's workers, in bytes.
func SandboxMemory() int { return atMostOneGigabyte(memoryLimit() / 4) }

func memoryLimit() int64 {
	const onlyRead = -1
	return debug.SetMemoryLimit(onlyRead)
}

func atMostOneGigabyte(bytes int64) int { return int(min(max(bytes, LeastMemory), 1_000_000_000)) }
