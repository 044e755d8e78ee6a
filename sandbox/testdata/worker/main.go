// Command worker is a program that is only ever a worker. The tests build it without the race detector.
package main

import (
	_ "github.com/legion-go/legion/sandbox"
	_ "github.com/legion-go/legion/sandbox/testdata/noisy"
)

func main() {}
