// Package defaults fills in the settings that a user left at zero.
package defaults

import (
	"fmt"
	"time"

	"github.com/legion-go/legion/internal/duration"
)

// Fill gives a zero setting its default. It refuses a negative setting, and a duration
// so short that it must lack its unit. The error begins with name, which is that of the Go field.
func Fill[T int | time.Duration](name string, value *T, byDefault T) error {
	if *value == 0 {
		*value = byDefault
		return nil
	}
	if *value < 0 {
		return fmt.Errorf("%s is %v, but must not be negative", name, *value)
	}
	if d, isDuration := any(*value).(time.Duration); isDuration {
		if err := duration.CheckLeast(d); err != nil {
			return fmt.Errorf("%s is %v, but %w, as 30*time.Second is", name, d, err)
		}
	}
	return nil
}
