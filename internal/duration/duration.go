// Package duration has the rules for the durations that users give, in Go, in legion.yaml or in a flag.
package duration

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// least is the shortest duration that a setting may have. In Go, anything
// shorter is most likely a number that lacks its unit, as in Timeout: 30.
const least = time.Millisecond

// CheckLeast refuses a duration that is too short for a setting. Its error completes
// a sentence about the setting, so that each caller can name that in its own way.
func CheckLeast(d time.Duration) error {
	if d < least {
		return fmt.Errorf("must be at least %v", least)
	}
	return nil
}

var leadingDays = regexp.MustCompile(`^([\d.]+)d(.*)$`)

// Parse is [time.ParseDuration], but also takes a number of days in front, as in 3d or 1d12h.
func Parse(text string) (time.Duration, error) {
	parts := leadingDays.FindStringSubmatch(text)
	if parts == nil {
		return time.ParseDuration(text)
	}
	days, err := strconv.ParseFloat(parts[1], 64)
	if err != nil {
		return 0, err
	}
	const hoursInDay = 24
	hours := strconv.FormatFloat(days*hoursInDay, 'f', -1, 64)
	return time.ParseDuration(hours + "h" + parts[2])
}

// Format returns d as it is typed: "24h", and not "24h0m0s".
func Format(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
