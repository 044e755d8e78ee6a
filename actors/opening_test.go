package actors

import (
	"testing"

	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
)

// No first plan has more than one entry today. If one comes to, an opening would drop the rest.
func TestOnlyAPlanOfOneEntryIsSentAsAnOpening(t *testing.T) {
	one := store.Change{Entries: make([][]byte, 1)}
	two := store.Change{Entries: make([][]byte, 2)}
	if !fitsOpening(&step.Plan{Changes: []store.Change{one}}) {
		t.Error("a plan of one entry does not fit")
	}
	for name, plan := range map[string]step.Plan{
		"two entries": {Changes: []store.Change{two}},
		"a sub-agent": {Changes: []store.Change{one, one}},
		"a delivery":  {Changes: []store.Change{one}, Deliveries: make([]store.NewDelivery, 1)},
	} {
		if fitsOpening(&plan) {
			t.Errorf("a plan with %s fits", name)
		}
	}
}
