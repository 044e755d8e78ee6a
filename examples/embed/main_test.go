package main

import (
	"strings"
	"testing"

	"github.com/legion-go/legion/test/support/exampletest"
)

func TestMain(m *testing.M) { exampletest.Main(m, main) }

func TestRecoverFinishesAKilledRun(t *testing.T) {
	dir := t.TempDir()
	run := exampletest.Start(t, dir, "run", "support", "Where is order 1042?", "--id", "ticket-1")
	run.Await("the model is a script")
	run.Await("looking up order 1042")
	run.Await("asking the carrier")
	run.Kill()

	out := exampletest.Start(t, dir, "recover", "ticket-1").Finish()
	if !strings.Contains(out, "Parcel P-1042 is out for delivery.") || strings.Contains(out, "looking up") {
		t.Errorf("want the reply, with no second look-up, in:\n%s", out)
	}
}
