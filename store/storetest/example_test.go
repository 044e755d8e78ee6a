package storetest_test

import (
	"testing"

	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/memory"
	"github.com/legion-go/legion/store/storetest"
)

func ExampleRun() {
	// In the store's own tests, this is func TestStore(t *testing.T).
	_ = func(t *testing.T) {
		storetest.Run(t, func(*testing.T) store.Store { return memory.New() })
	}
}
