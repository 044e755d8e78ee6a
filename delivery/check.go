package delivery

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/internal/defaults"
	"github.com/legion-go/legion/internal/step"
)

// Check returns a copy of channels with their defaults filled in, their names, and every mistake in them.
func Check(channels []Channel) (filled []Channel, names []string, err error) {
	var errs []error
	for _, c := range channels {
		bad := func(err error) {
			if err != nil {
				errs = append(errs, fmt.Errorf("channel %q: %w", c.Name, err))
			}
		}
		bad(step.CheckName(c.Name))
		bad(defaults.Fill("Timeout", &c.Timeout, 30*time.Second))
		if slices.Contains(names, c.Name) {
			bad(errors.New("two channels have this name"))
		}
		if c.Send == nil {
			bad(errors.New("it has no Send function"))
		}
		switch c.Guarantee {
		case "", agent.GuaranteeAtMostOnce, agent.GuaranteeAtLeastOnce:
		default:
			bad(fmt.Errorf("guarantee %q is neither %s nor %s", c.Guarantee, agent.GuaranteeAtMostOnce, agent.GuaranteeAtLeastOnce))
		}
		filled, names = append(filled, c), append(names, c.Name)
	}
	return filled, names, errors.Join(errs...)
}
