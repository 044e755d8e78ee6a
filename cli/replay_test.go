package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/legion-go/legion"
)

func TestReplayExitsWithWhetherTheCallsAreTheSame(t *testing.T) {
	r := newRig(t)
	r.run(3, "replay", "a").says("is not set up yet")
	r.hasOnly("legion.yaml")
	r.run(0, "run", "support", `call whoami {"note":"\u202e"}`, "--id", "a")
	r.waiting("b", "call pay {}")

	// The agent that has no key is not built.
	r.run(0, "replay", "a", "b").prints("✓ a (support): the same 1 call\n✓ b (support): the same 1 call\n")
	r.run(0, "replay", "a", "--live").shows("The replay of 2 model steps used", "As recorded")
	r.run(3, "replay", "a", "missing").prints("")
	r.run(7, "replay", "--open", "--agent", "missing")

	r.deploy("[whoami, pay, report", "[pay, report")
	r.run(1, "replay", "a", "b").says("today's code differs in 1 of 2 runs").shows(
		"✗ a (support): 1 difference\n", `  call 1.1: "whoami" was called`, `    recorded  whoami {"note":"\u202e"}`,
		"Since the run: tool whoami no longer offered", "✓ b")
	r.run(0, "replay", "--open", "--agent", "support").prints("✓ b (support): the same 1 call\n")
	report := decode[legion.ReplayReport](r.run(1, "replay", "--latest", "5", "--agent", "support", "--json"))
	if len(report.Runs) != 2 || report.Runs[1].Differences[0].Recorded[0].Tool != "whoami" {
		t.Errorf("got %+v", report)
	}
}

func TestReplayKeepsAModelsErrorApartFromADifference(t *testing.T) {
	r := newRig(t)
	r.run(0, "run", "support", "hi", "--id", "a")
	r.run(0, "replay", "a", "--save", "a.json")
	r.write("a.json", strings.Replace(r.read("a.json"), `"content": "hi"`, `"content": "busy"`, 1))
	r.run(1, "replay", "a.json", "--live").says("1 of 1 run could not be compared in full").shows(
		"? a.json (support): not compared in full\n", "turn 1, entry 2: not compared: the model failed")
}

func TestReplayOfASavedCaseOpensNoStore(t *testing.T) {
	r := newRig(t)
	r.must(os.Mkdir("gone", 0o700))
	r.run(0, "run", "support", "call whoami {}", "--id", "a:1", "--store", "sqlite:gone/legion.db")
	r.run(0, "replay", "--latest", "9", "--save", "cases/", "--store", "sqlite:gone/legion.db").
		prints("Saved 1 case to cases/.\n")
	r.run(2, "replay", "a:1", "--save", "legion.yaml", "--store", "sqlite:gone/legion.db").says("left as it is")
	r.must(os.RemoveAll("gone"))

	r.run(0, "replay", "cases").shows("a%3A1.json (support): the same 1 call")
	r.hasOnly("cases", "legion.yaml")
	r.run(2, "replay", "legion.yaml").says("legion.yaml cannot be read as a case")
	r.run(2, "replay", "missing.json").says("missing.json")
}

func TestReplayRefusesFlagsThatDoNotGoTogether(t *testing.T) {
	r := newRig(t)
	for line, want := range map[string]string{
		"":                         "name a run or a case",
		"--agent support":          "name a run or a case",
		"a --open":                 "but not both",
		"--latest 0":               "at least 1",
		"a --any-arguments helper": "needs --live",
		"a --save a.json --live":   "does not go with --live",
		"a b --save a.json":        "a file holds one run",
		"a.json --save b.json":     "takes stored runs",
		"a --save=":                "must name a file",
	} {
		r.runLine(2, "shop replay "+line).says(want)
	}
}
