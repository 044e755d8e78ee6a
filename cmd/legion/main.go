// Command legion runs the agents of a legion.yaml. Try `legion demo` first.
package main

import "github.com/legion-go/legion/cli"

func main() { cli.Main(cli.App{Name: "legion"}) }
