package recovery_test

import (
	"fmt"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/memory"
)

func ExampleConfig() {
	current, retired := memory.New(), memory.New()
	config := legion.Config{
		Store:    current,
		Recovery: &recovery.Config{ConcurrentRequestLimit: 4, Stores: []store.Store{retired}},
	}
	fmt.Println(config.Validate())
	// Output: <nil>
}
