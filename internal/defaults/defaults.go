// Package defaults fills in the settings that a user left at zero.
package defaults

import (
	"cmp"
	"fmt"
	"time"
)

// Fill gives a zero setting its default, and refuses a negative one or a duration that lacks its unit.
func Fill[T int | time.Duration](name string, value *T, byDefault T) error {
	if *value < 0 {
		return fmt.Errorf("%s is %v, but must not be negative", name, *value)
	}
	if d, ok := any(*value).(time.Duration); ok && d > 0 && d < time.Millisecond {
		return fmt.Errorf("%s is %v, but must be at least 1ms, as 30*time.Second is", name, d)
	}
	*value = cmp.Or(*value, byDefault)
	return nil
}
