package defaults_test

import (
	"testing"
	"time"

	"github.com/legion-go/legion/internal/defaults"
)

func TestFillKeepsAValueOrGivesTheDefault(t *testing.T) {
	for value, want := range map[time.Duration]time.Duration{0: time.Minute, time.Millisecond: time.Millisecond} {
		if err := defaults.Fill("Timeout", &value, time.Minute); err != nil || value != want {
			t.Errorf("got %v (%v), want %v", value, err, want)
		}
	}
}

func TestFillNamesTheFieldThatItRefuses(t *testing.T) {
	for value, want := range map[time.Duration]string{
		-time.Second:         "Timeout is -1s, but must not be negative",
		time.Millisecond - 1: "Timeout is 999.999µs, but must be at least 1ms, as 30*time.Second is",
	} {
		if err := defaults.Fill("Timeout", &value, time.Minute); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
