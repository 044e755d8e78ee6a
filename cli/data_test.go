package cli_test

import (
	"encoding/base64"
	"regexp"
	"strings"
	"testing"

	"github.com/legion-go/legion"
)

func asAnn(args ...string) []string { return append(args, "--tenant", "acme", "--user", "ann") }

func TestCommandsOnTheConversationOfAnIdentity(t *testing.T) {
	r := newRig(t)
	r.run(0, "run", "support", "hello", "--id", "chat-1")
	if out := r.run(0, "ls").out.String(); strings.Contains(out, "TENANT") {
		t.Error(out)
	}
	first := asAnn("run", "support", "hello", "--id", "chat-1", "--label", "plan=gold \u202e", "--json")
	id := decode[outcome](r.run(0, first...)).AgentID
	r.run(0, "ls", "--label", "plan=gold \u202e").shows("TENANT", "USER", "LABELS", id, "acme", "ann", `\u202e`)
	r.run(0, "ls", "--tenant", "zeta", "--json").prints("[]\n")
	r.run(0, "show", id).shows("tenant", "acme", "user", "ann", "labels", "plan=")

	waiting := decode[outcome](r.run(6, "run", "support", `call helper {"task":"call pay {}"}`, "--id", id, "--json"))
	sub := waiting.Pending[0].AgentID
	r.run(0, "ls", "--root", id).shows(sub)
	r.run(0, "show", sub, "--steps")
	r.runLine(0, waiting.Next[0])
	r.run(6, asAnn("run", "support", "call pay {}", "--id", "chat-1")...)
	r.run(0, "cancel", id)
	r.run(0, "replay", id)
	r.run(0, "deliveries", "--id", id)
	r.run(0, "schedules", "add", "points", "support", "tick", "--every", "1h", "--agent-id", id)
	r.run(0, asAnn("schedules", "add", "own", "support", "tick", "--every", "1h")...).shows("tenant", "acme")
	r.run(0, "schedules", "run", "points").shows("echo:", "tick")
	fork := strings.TrimSpace(r.run(0, "fork", id).out.String())
	r.run(0, "rm", fork)
	r.run(3, "run", "support", "hello", "--id", fork)

	r.run(0, asAnn("export")...).shows(`"conversation"`, "hello", `"sub_agent"`, `"schedule"`, `"end"`)
	r.run(2, asAnn("assign", "chat-1")...).says("already has a conversation")
	r.run(0, "assign", "chat-1", "--user", "bob").shows("chat-1 belongs to")
	r.run(0, "prune", "--older-than", "1ns", "--dry-run").prints("Would delete 2 conversations.\n")
	r.run(0, asAnn("erase", "--dry-run")...).shows("Would erase", id, "sub-agents", "own, points")
	r.run(2, asAnn("erase")...).says("--yes")
	r.run(0, "erase", "--user", "ann", "--yes").shows("Erased", `the tenant "acme"`, id)
	r.run(0, asAnn("erase", "--yes")...).shows("Nothing is stored")
	r.hasStatus("chat-1", legion.Idle)
}

func TestAnEmptySelectorIsRefused(t *testing.T) {
	r := newRig(t)
	id := decode[outcome](r.run(0, asAnn("run", "support", "hello", "--json")...)).AgentID
	for _, selector := range [][]string{
		{}, {"--no-tenant"}, {"--tenant", ""}, {"--tenant", "acme", "--user", ""}, {"--tenant=", "--user", "ann"},
		{"--tenant", "acme", "--label", ""}, {"--tenant", "acme", "--label", "=x"}, {"--user", "--tenant", "acme"},
		{"--tenant", "zeta", "--tenant", "acme"},
	} {
		r.run(2, append([]string{"erase", "--yes"}, selector...)...)
		r.run(2, append([]string{"export"}, selector...)...).prints("")
	}
	r.hasStatus(id, legion.Idle)
}

func TestEveryCommandNeedsTheEncryptionKey(t *testing.T) {
	r := newRig(t)
	key := func(fill string) string { return base64.StdEncoding.EncodeToString([]byte(strings.Repeat(fill, 32))) }
	r.configure(`store: {encryption_keys: ["${KEY}"]}`)
	t.Setenv("KEY", "too short")
	r.run(2, "ls").says("encryption_keys", "not base64")
	t.Setenv("KEY", key("a"))
	r.run(6, "run", "support", `call pay {"note":"private words"}`, "--id", "a")
	r.run(0, "backup", "copy.db")
	if strings.Contains(r.read("copy.db"), "private words") {
		t.Error("the backup is not encrypted")
	}
	r.run(0, "show", "a", "--store", "sqlite:copy.db").shows("private words")

	t.Setenv("KEY", key("b"))
	for _, line := range []string{
		"ls", "show a", "run support hi", "recover --all", "approve a", "fork a", "rm a --force", "replay a", "keys",
		"export --user u", "erase --user u --yes", "schedules", "deliveries", "usage", "prune --older-than 1s",
	} {
		c := r.run(2, strings.Fields(line)...).says("encrypted with a key that this process lacks")
		if strings.Contains(c.err.String(), key("b")) {
			t.Error(c.err)
		}
	}
	r.configure("")
	r.run(2, "ls").says("add that key to encryption_keys")

	r.configure(`store: {encryption_keys: ["${KEY}", "` + key("a") + `"]}`)
	r.run(0, "cancel", "a")
	r.run(0, "keys").shows("1", "writes", "2", "needed by 1")
	r.run(0, "rm", "a")
	r.run(0, "keys").shows("not needed")
}

func TestTheRefusalForAKeySaysHowToGoOnIfItIsLost(t *testing.T) {
	r := newRig(t)
	r.run(0, "run", "support", "hello", "--id", "plain")
	r.configure(`store: {encryption_keys: ["` + base64.StdEncoding.EncodeToString(make([]byte, 32)) + `"]}`)
	r.run(6, "run", "support", `call pay {}`, "--id", "oops")
	r.configure("")
	lost := regexp.MustCompile(`lost:\w+`).FindString(r.run(2, "ls").err.String())

	r.configure(`store: {encryption_keys: ["` + lost + `"]}`)
	r.run(2, "ls").says("cannot write", `"none" before it`)
	r.configure(`store: {encryption_keys: [none, "` + lost + `"]}`)
	r.run(0, "run", "support", "again", "--id", "plain")
	r.run(0, "ls").shows("oops", "plain")
	r.run(1, "show", "oops").says("is lost")
	r.run(0, "rm", "oops", "--force")
	r.run(0, "keys").shows("needed by 1")
}
