package mcp_test

import (
	"context"
	"fmt"
	"log"

	"github.com/legion-go/legion/tool/mcp"
)

func ExampleConnect() {
	files, err := mcp.Connect(context.Background(), mcp.Config{
		Name:    "files",
		Command: []string{"npx", "@modelcontextprotocol/server-filesystem", "./workspace"},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer files.Close()
	for _, tool := range files.Tools() {
		fmt.Println(tool.Name, tool.Guarantee)
	}
}
