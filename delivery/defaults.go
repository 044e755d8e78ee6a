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

// FillDefaults returns a copy of channels with their defaults filled in, their names, and every mistake in them.
func FillDefaults(channels []Channel) (filled []Channel, names []string, err error) {
	var errs []error
	for _, c := range channels {
		note := func(mistake error) {
			if mistake != nil {
				errs = append(errs, fmt.Errorf("channel %q: %w", c.Name, mistake))
			}
		}
		note(step.CheckName(c.Name))
		note(defaults.Fill("Timeout", &c.Timeout, 30*time.Second))
		if slices.Contains(names, c.Name) {
			note(errors.New("two channels have this name"))
		}
		if c.Send == nil {
			note(errors.New("it has no Send function"))
		}
		note(checkGuarantee(c.Guarantee))
		filled = append(filled, c)
		names = append(names, c.Name)
	}
	return filled, names, errors.Join(errs...)
}

func checkGuarantee(g agent.Guarantee) error {
	if g == "" || g == agent.GuaranteeAtMostOnce || g == agent.GuaranteeAtLeastOnce {
		return nil
	}
	return fmt.Errorf("guarantee %q is neither %s nor %s", g, agent.GuaranteeAtMostOnce, agent.GuaranteeAtLeastOnce)
}
