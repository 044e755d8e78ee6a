package server_test

import (
	"strings"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/schedule"
)

const digest = `{"name":"digest","cron":"0 9 1 1 *","time_zone":"Europe/Berlin","agent":"echo","message":"Write it."}`

func TestAScheduleIsAddedPausedRunAndRemoved(t *testing.T) {
	p := start(t, setup{})
	equal(t, p.get("/schedules").is(200).body, `{"items":[]}`+"\n")
	for range 2 {
		equal(t, p.post("/schedules", digest).is(201).header.Get("Location"), "/schedules/digest")
	}
	p.post("/schedules", strings.Replace(digest, "0 9", "0 8", 1)).problem(409, "id-taken")
	listed := as[struct{ Items []schedule.Status }](p.get("/schedules").is(200)).Items
	equal(t, listed[0].Next[0].Format("01-02 15:04 -07"), "01-01 09:00 +01")

	equal(t, as[schedule.Status](p.post("/schedules/digest/pause", "").is(200)).State, schedule.Paused)
	turn := p.post("/schedules/digest/run", "", "Idempotency-Key", "k").is(202).header.Get("Location")
	equal(t, p.post("/schedules/digest/run", "", "Idempotency-Key", "k").is(202).header.Get("Location"), turn)
	equal(t, string(p.get(turn).reply(200, legion.Idle).Result), `"Write it."`)
	equal(t, as[schedule.Status](p.post("/schedules/digest/resume", "").is(200)).State, schedule.Active)
	equal(t, as[schedule.Status](p.get("/schedules/digest").is(200)).Last.Manual, true)

	p.do("DELETE", "/schedules/digest", "").is(204)
	p.get("/schedules/digest").problem(404, "not-found")
	p.post("/schedules/digest/run", "").problem(404, "not-found")
}

func TestAMistakeInAScheduleIsNamed(t *testing.T) {
	s := withWorkflows(parcels)
	s.config.Schedules = []schedule.Schedule{{Name: "fixed", Cron: "@yearly", Agent: "echo", Message: "Hi."}}
	p := start(t, s)
	for fields, says := range map[string]string{
		`"cron":"0 25 * * *","message":{"number":1}`:                     "cron",
		`"cron":"@daily","time_zone":"Mars/Base","message":{"number":1}`: "time_zone",
		`"cron":"@daily","timezone":"UTC","message":{"number":1}`:        `unknown field "timezone"`,
		`"every":"often","message":{"number":1}`:                         `every: "often" is not a duration`,
		`"at":"2001-01-01T00:00:00Z","message":{"number":1}`:             "has passed",
		`"every":"1h","message":{"number":"x"}`:                          "the input of workflow parcels",
	} {
		body := `{"name":"s","agent":"parcels",` + fields + `}`
		contains(t, p.post("/schedules", body).problem(400, "invalid").Detail, says)
	}
	p.post("/schedules", strings.Replace(digest, "echo", "gone", 1)).problem(404, "undefined-agent")
	contains(t, p.do("DELETE", "/schedules/fixed", "").problem(400, "invalid").Detail, "configuration")

	added := p.post("/schedules", `{"name":"s","agent":"parcels","at":"2199-01-01T00:00:00Z","message":{"number":1}}`)
	equal(t, as[schedule.Status](added.is(201)).Message, `{"number":1}`)
}
