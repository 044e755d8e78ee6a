package workflowtest_test

import (
	"context"
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/workflow"
	"github.com/legion-go/legion/workflow/workflowtest"
)

// t stands for the *testing.T of a test.
var t testing.TB = exampleT{}

type exampleT struct{ testing.TB }

func (exampleT) Helper()                           {}
func (exampleT) Logf(string, ...any)               {}
func (exampleT) Fatalf(format string, args ...any) { log.Panicf(format, args...) }

func Example() {
	const day = 24 * time.Hour
	reviewer := &agent.Agent{Name: "reviewer", Model: agenttest.Say("true")}
	succeed := func(context.Context) error { return nil }
	returns := workflow.New("returns", func(w *workflow.Context, claim string) (string, error) {
		if accepted, err := workflow.Ask[bool](w, reviewer, "Do we accept this? "+claim); err != nil || !accepted {
			return "refused", err
		}
		if err := workflow.Do(w, "print label", succeed); err != nil {
			return "", err
		}
		w.OnFailure("void label", succeed)
		if _, err := workflow.Receive[string](w, "parcel arrived", 14*day); err != nil {
			return "", err
		}
		return "refunded", workflow.Do(w, "refund", succeed)
	})
	options := workflowtest.Options{Agents: []*agent.Agent{reviewer}}

	// The parcel comes in time.
	run := workflowtest.Start(t, returns, "It is broken.", options)
	run.Pass(13 * day)
	run.Signal("parcel arrived", "in good order")
	fmt.Println(run.Result())
	fmt.Printf("%q\n", run.Calls())

	// It never comes.
	run = workflowtest.Start(t, returns, "It is broken.", options)
	run.Pass(14 * day)
	_, err := run.Result()
	fmt.Println(err)
	fmt.Printf("%q\n", run.Calls())
	// Output:
	// refunded <nil>
	// ["reviewer" "print label" "parcel arrived" "refund"]
	// the turn failed: parcel arrived: the signal did not come within 336h0m0s
	// ["reviewer" "print label" "parcel arrived" "void label"]
}
