package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/schedule"
)

func TestAnOperatorAssignsExportsAndErasesAUsersData(t *testing.T) {
	p := start(t, setup{options: withUsers()})
	const annAlone = `{"tenant":"acme","user":"ann"}`
	p.chat("echo", "old", "from before", asChat...).is(200)
	p.chat("echo", "c", "from bob", asUser(bob)...).is(200)
	p.post("/chat/old/assign", `{}`, asOperator...).problem(400, "invalid")
	equal(t, p.post("/chat/old/assign", annAlone, asOperator...).is(200).body, `{"agent_ids":["old"]}`+"\n")
	p.post("/chat/old/assign", `{"user":"bob"}`, asOperator...).problem(409, "id-taken")
	equal(t, p.listed("", asUser(ann)...), "old")
	const daily = `{"name":"s","every":"1d","agent":"echo","message":"hi","tenant":"acme","user":"ann"}`
	equal(t, as[schedule.Status](p.post("/schedules", daily, asOperator...).is(201)).User, "ann")

	export := p.post("/export", annAlone, asOperator...).is(200).body
	contains(t, export, "from before")
	contains(t, export, `{"kind":"end"`)
	equal(t, strings.Contains(export, "from bob"), false)

	for _, more := range []string{`"user":null`, `"user":""`, `"labels":null`, `"labels":{}`, `"usr":"ann"`} {
		p.post("/export", `{"tenant":"acme",`+more+`}`, asOperator...).problem(400, "invalid")
		p.post("/erase", `{"tenant":"acme",`+more+`}`, asOperator...).problem(400, "invalid")
	}
	p.post("/erase", "", asOperator...).problem(400, "invalid")
	for _, body := range []string{`{"user":"ann","dry_run":true}`, annAlone} {
		report := as[legion.Erasure](p.post("/erase", body, asOperator...).is(200))
		equal(t, fmt.Sprint(report.Conversations, report.Schedules), "[old] [s]")
	}
	equal(t, p.listed("", asOperator...), "c")
}

func TestAnErasureThatLeavesSomethingIsNoSuccess(t *testing.T) {
	fixed := schedule.Schedule{Name: "fixed", Cron: "@yearly", Agent: "echo", Message: "Hi.", Tenant: "acme"}
	p := start(t, setup{config: legion.Config{Schedules: []schedule.Schedule{fixed}}, options: withUsers()})
	p.chat("echo", "c", "hi", asUser(ann)...).is(200)
	got := p.post("/erase", `{"tenant":"acme"}`, asOperator...)
	got.problem(409, "unfinished")
	report := as[struct{ Erasure legion.Erasure }](got).Erasure
	equal(t, fmt.Sprint(len(report.Conversations), report.Left[0].Schedule), "1fixed")
}
