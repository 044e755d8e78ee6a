package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/cli/internal/screen"
)

// untilInterrupted returns what read does, unless ctx ends first. A read of stdin
// cannot be cut short, so that one is left to end with the process.
func untilInterrupted(ctx context.Context, read func() ([]byte, error)) (string, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return string(data), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// argumentOrStdin returns arg or, if that is "-", all of stdin.
func (c *command) argumentOrStdin(arg string, limit int) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	if screen.IsTerminal(c.cmd.InOrStdin()) {
		c.hint("Reading from the terminal. End with Ctrl-D.")
	}
	return untilInterrupted(c.ctx, func() ([]byte, error) { return readAtMost(c.cmd.InOrStdin(), "stdin", limit) })
}

// choose shows requests, and asks the person at the terminal which one to settle.
func (c *command) choose(f storedAgent, requests []agent.Pending) (string, error) {
	printQueued(c.err, f.Queued)
	for i, p := range requests {
		c.err.Line("")
		if len(requests) > 1 {
			_, _ = fmt.Fprintf(c.err, "[%d] ", i+1)
		}
		printRequest(c.err, f.AgentID, p)
	}
	verb := strings.ToUpper(c.cmd.Name()[:1]) + c.cmd.Name()[1:]
	question := verb + " this? [y/N] "
	if len(requests) > 1 {
		question = verb + " which? [1-" + strconv.Itoa(len(requests)) + "] "
	}
	answer, err := c.ask(question)
	if err != nil {
		return "", err
	}
	if len(requests) == 1 && isYes(answer) {
		answer = "1"
	}
	if n, _ := strconv.Atoi(answer); n >= 1 && n <= len(requests) {
		return requests[n-1].ID, nil
	}
	if len(requests) > 1 {
		return "", usagef("no number from 1 to %d was given, so nothing has changed", len(requests))
	}
	declined := usagef("nothing has changed, and the request still waits")
	return "", declined.withNext(c.nextCommands(legion.Reply{AgentID: f.AgentID, Pending: requests})...)
}

// ask returns the line that the person at the terminal answers with, trimmed and in lower case.
func (c *command) ask(question string) (string, error) {
	_, _ = c.err.Write([]byte("\n" + question))
	stdin := bufio.NewReader(c.cmd.InOrStdin())
	answer, err := untilInterrupted(c.ctx, func() ([]byte, error) { return stdin.ReadBytes('\n') })
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	return strings.ToLower(strings.TrimSpace(answer)), nil
}

func isYes(answer string) bool { return answer == "y" || answer == "yes" }
