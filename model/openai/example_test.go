package openai_test

import (
	"fmt"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/model/openai"
)

func ExampleModel() {
	local := &agent.Agent{
		Name:  "support",
		Model: openai.Model("qwen3:8b", openai.BaseURL("http://127.0.0.1:11434/v1"), openai.Temperature(0.2)),
	}
	fmt.Println(local.Name)
	// Output: support
}
