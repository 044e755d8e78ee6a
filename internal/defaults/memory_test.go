package defaults_test

import (
	"math"
	"runtime/debug"
	"testing"

	"github.com/legion-go/legion/internal/defaults"
)

func TestTurnsAndTheSandboxShareGosMemoryLimit(t *testing.T) {
	before := debug.SetMemoryLimit(math.MaxInt64)
	defer debug.SetMemoryLimit(before)
	for _, c := range []struct {
		limit          int64
		turns, sandbox int
	}{
		{limit: math.MaxInt64, turns: 1e9, sandbox: 1e9},
		{limit: 3e9, turns: 1e9, sandbox: 750e6},
		{limit: 400e6, turns: 200e6, sandbox: 100e6},
		{limit: 1, turns: 1e6, sandbox: 1e6},
	} {
		debug.SetMemoryLimit(c.limit)
		turns, sandbox := defaults.TurnMemory(), defaults.SandboxMemory()
		if turns != c.turns || sandbox != c.sandbox {
			t.Errorf("a limit of %d gives %d and %d, want %d and %d", c.limit, turns, sandbox, c.turns, c.sandbox)
		}
	}
}
