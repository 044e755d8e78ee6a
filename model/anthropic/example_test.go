package anthropic_test

import (
	"fmt"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/anthropic"
)

func ExampleModel() {
	researcher := &agent.Agent{
		Name:  "researcher",
		Model: anthropic.Model("claude-sonnet-5-5", anthropic.Effort("low")),
	}
	fmt.Println(researcher.Name)
	// Output: researcher
}
