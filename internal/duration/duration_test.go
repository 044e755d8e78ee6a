package duration_test

import (
	"testing"
	"time"

	"github.com/legion-go/legion/internal/duration"
)

func TestParseTakesDaysInFront(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90m":      90 * time.Minute,
		"30d":      720 * time.Hour,
		"0.5d":     12 * time.Hour,
		".5d":      12 * time.Hour,
		"1d12h30m": 36*time.Hour + 30*time.Minute,
	} {
		if got, err := duration.Parse(text); got != want || err != nil {
			t.Errorf("%s is %v (%v), want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "30", "d", "1.2.3d", "-1d", "1h1d", "1d1d", "1d12", "1days", "999999d"} {
		if got, err := duration.Parse(text); err == nil {
			t.Errorf("%q is %v, want an error", text, got)
		}
	}
}
