package sqlite_test

import (
	"fmt"

	"github.com/legion-go/legion/store/sqlite"
)

func ExampleNew() {
	s := sqlite.New("data/legion.db") // for legion.Config.Store
	fmt.Println(s)
	// Output: sqlite:data/legion.db
}
