package gemini_test

import (
	"fmt"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/gemini"
)

func ExampleModel() {
	support := &agent.Agent{
		Name:  "support",
		Model: gemini.Model("gemini-3.8-flash", gemini.ThinkingLevel("low")),
	}
	fmt.Println(support.Name)
	// Output: support
}
