package command_test

import (
	"fmt"
	"log"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/tool/command"
)

func ExampleTool() {
	report, err := command.Tool("report", "Build the report.", nil,
		command.Command{Args: []string{"./report.sh", "--weekly"}, Dir: "scripts"},
		agent.ReadOnly(), agent.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Name, report.Background)
	// Output: report true
}
