package effect

import (
	"fmt"
	"testing"

	"github.com/legion-go/legion/internal/slot"
	"github.com/legion-go/legion/internal/step"
)

func TestTheLimitsOfManyKeysAreForgottenUnlessTheyAreInUse(t *testing.T) {
	var pools Pools
	inUse := &step.Model{RateLimitKey: "in use"}
	before := pools.providerOf(inUse)
	defer before.Ask(slot.Holder{}, 0, func(*slot.Slot) {}).Release()
	for i := range 10_000 {
		pools.providerOf(&step.Model{RateLimitKey: fmt.Sprint("tenant ", i)})
	}
	kept := 0
	for range pools.Providers {
		kept++
	}
	if kept > providersPerSweep+1 {
		t.Errorf("%d limits are kept", kept)
	}
	if pools.providerOf(inUse) != before {
		t.Error("a limit that a request holds was forgotten")
	}
}
