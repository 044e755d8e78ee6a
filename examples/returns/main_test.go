package main

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/test/support/exampletest"
	"github.com/legion-go/legion/workflow/workflowtest"
)

func TestMain(m *testing.M) { exampletest.Main(m, main) }

func startReturn(t *testing.T) *workflowtest.Run[string] {
	t.Chdir(t.TempDir())
	scripted := *reviewer
	scripted.Model = scriptedModel
	options := workflowtest.Options{Agents: []*agent.Agent{&scripted}}
	return workflowtest.Start(t, returns, claim{Order: "1017", Dollars: 80, Reason: "It came cracked."}, options)
}

func TestAParcelOnTheLastDayIsRefunded(t *testing.T) {
	run := startReturn(t)
	run.Pass(twoWeeks - time.Minute)
	run.Signal("parcel arrived", parcel{})
	if result, err := run.Result(); result != "Refunded." {
		t.Errorf("it ended with %q and %v", result, err)
	}
}

func TestALabelIsVoidedIfNoParcelComes(t *testing.T) {
	run := startReturn(t)
	run.Pass(twoWeeks)
	_, err := run.Result()
	want := []string{"reviewer", "print label", "parcel arrived", "void label"}
	if !errors.Is(err, legion.ErrFailed) || !slices.Equal(run.Calls(), want) {
		t.Errorf("it ended with %v after %q", err, run.Calls())
	}
}
