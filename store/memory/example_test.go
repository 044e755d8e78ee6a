package memory_test

import (
	"fmt"

	"github.com/legion-go/legion/store/memory"
)

func ExampleNew() {
	s := memory.New() // for legion.Config.Store
	fmt.Println(s)
	// Output: memory:
}
