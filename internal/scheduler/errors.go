package scheduler

import (
	"fmt"
	"strings"
)

// DefinitionError is the mistakes in one schedule of a configuration.
type DefinitionError struct {
	Schedule string
	Err      error
}

// Error names the schedule on each line, since Err may have several.
func (e *DefinitionError) Error() string {
	prefix := fmt.Sprintf("schedule %.64q: ", e.Schedule)
	return prefix + strings.ReplaceAll(e.Err.Error(), "\n", "\n"+prefix)
}

func (e *DefinitionError) Unwrap() error { return e.Err }
