package anthropic_test

import (
	"fmt"

	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/aws/aws-sdk-go-v2/aws"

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

func ExampleRequestOptions_bedrock() {
	// In a real program, config.LoadDefaultConfig gives the region and the credentials.
	account := aws.Config{Region: "us-east-1"}
	researcher := &agent.Agent{
		Name: "researcher",
		Model: anthropic.Model("us.anthropic.claude-sonnet-5-5",
			anthropic.Provider("bedrock"), anthropic.RequestOptions(bedrock.WithConfig(account))),
	}
	fmt.Println(researcher.Name)
	// Output: researcher
}
