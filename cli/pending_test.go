package cli_test

import (
	"strings"
	"testing"

	"github.com/legion-go/legion"
)

func TestARequestShowsExactlyTheArgumentsThatTheToolGets(t *testing.T) {
	// These are a zero-width space, a soft hyphen, a direction mark, a word joiner, a no-break space,
	// a Hangul filler, a variation selector, a blank Braille cell, a tag and a private-use character.
	const (
		hidden  = "a\u200b\u00ad\u200e\u2060\u00a0\u3164\ufe0f\u2800\U000e0041\ue000é日"
		escaped = `a\u200b\u00ad\u200e\u2060\u00a0\u3164\ufe0f\u2800\udb40\udc41\ue000é日`
	)
	r := newRig(t)
	r.write("legion.yaml", strings.Replace(baseConfig, "[whoami, pay, report", "[wire, report", 1)+
		`tools: {wire: {http: "${FAKE_URL}/unused", approval: true}}`)
	long := strings.Repeat("x", 5000) + "end"
	arguments := `{"to":"` + hidden + `","id":1234567890123456789012,` +
		`"text":"250","number":250.10,"memo":"` + long + `"}`
	want := []string{"needs approval", `"` + escaped + `"`, "1234567890123456789012", `"250"`, " 250.10,", long}

	r.run(6, "run", "support", "call wire "+arguments, "--id", "c").shows(want...)
	r.run(0, "show", "c").shows(want...)
	r.run(0, "show", "c", "--full").shows("→ wire", escaped, "needs approval")
	request := r.state("c").Pending[0]
	if !strings.Contains(string(request.Arguments), escaped) {
		t.Errorf("--json has %.200s", request.Arguments)
	}
	r.run(0, "deny", "c", "--request", request.ID).says(want...)
}

func TestAQueuedMessageIsShownWhereverARequestIs(t *testing.T) {
	r := newRig(t)
	request := r.waiting("c", `call helper {"task":"call pay {}"}`)
	r.write("note.txt", "Stop.")
	r.run(6, "run", "support", "never\u200b mind", "--id", "c", "--file", "note.txt")
	want := []string{`never\u200b mind`, "1 file", "pay needs approval"}
	child := r.state("c").Pending[0].AgentID

	r.run(0, "ls").shows("1 request, 1 message queued")
	r.run(0, "show", "c").shows(want...)
	r.run(0, "show", child).shows(want...)
	r.run(0, "approve", child, "--request", request, "--json").says(want...)
	r.hasStatus("c", legion.Idle)
}

func TestRmKeepsUnfinishedWorkUnlessForced(t *testing.T) {
	r := newRig(t)
	r.waiting("c", "call pay {}")
	r.run(6, "run", "support", "never mind", "--id", "c")
	r.run(6, "rm", "c").says("an open approval of pay", "an unread message", "shop rm c --force")
	r.run(0, "rm", "c", "--force").prints("Deleted c.\n")
}
