// Package noisy stands for a dependency whose init function uses the standard
// streams. It imports less than the sandbox does, so it is initialised first.
package noisy

import (
	"io"
	"os"
	"time"
)

func init() {
	if os.Args[0] != "legion-sandbox-worker" {
		return
	}
	os.Stdout.WriteString("noise\n")
	os.Stderr.WriteString("noise\n")
	go io.Copy(io.Discard, os.Stdin)
	go func() {
		for range time.Tick(20 * time.Millisecond) {
			os.Stdout.WriteString("noise\n")
		}
	}()
}
