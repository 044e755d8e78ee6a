package config_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/legion-go/legion/config"
	"github.com/legion-go/legion/schedule"
)

// withSchedules is two agents, and the line that begins the schedules, which is the third.
const withSchedules = local + "agents: {a: {model: 'local:m'}, b: {model: 'local:m'}}\nschedules:\n"

func TestSchedules(t *testing.T) {
	t.Setenv("ZONE", "Europe/Berlin")
	source := withSchedules + `
  digest:
    cron: 0 9 * * MON-FRI
    time_zone: ${ZONE}
    agent: a
    message: Write the digest.
    agent_id: digest
    tenant: acme
    user: ann
    labels: {plan: gold}
    missed: All
    overlap: queue
  poll: {every: 2d, agent: b, message: 007}
  launch: {at: 2027-03-01 09:00:00+01:00, agent: b, message: "Go."}
`
	want := []schedule.Schedule{
		{
			Name: "digest", Cron: "0 9 * * MON-FRI", TimeZone: "Europe/Berlin", Agent: "a",
			Message: "Write the digest.", AgentID: "digest", Missed: schedule.MissedAll, Overlap: schedule.OverlapQueue,
			Tenant: "acme", User: "ann", Labels: map[string]string{"plan": "gold"},
		},
		{Name: "poll", Every: 48 * time.Hour, Agent: "b", Message: "007"},
		{Name: "launch", At: time.Date(2027, time.March, 1, 8, 0, 0, 0, time.UTC), Agent: "b", Message: "Go."},
	}
	alone, err := load(t, source, config.Options{}).Schedules()
	must(t, err)
	for what, diff := range map[string]string{
		"all":           cmp.Diff(want, build(t, source).Schedules),
		"those of b":    cmp.Diff(want[1:], build(t, source, "b").Schedules),
		"with no agent": cmp.Diff(want, alone),
	} {
		if diff != "" {
			t.Errorf("%s:\n%s", what, diff)
		}
	}
}

func TestAMistakeInAScheduleIsOneLine(t *testing.T) {
	t.Setenv("CRON", "0 0 30 2 *")
	const rest = "\n    agent: a\n    message: Go."
	for _, c := range []struct{ keys, want string }{
		{"cron: 0 25 * * *" + rest, `5: schedules.s.cron: the hour is "25"`},
		{"cron: ${CRON}" + rest, `5: schedules.s.cron: "0 0 30 2 *" never fires`},
		{"cron: ${UNSET_CRON}" + rest, "5: schedules.s.cron: "},
		{"cron: */5 * * * *" + rest, "5: not valid YAML: did not find expected alphabetic or numeric character: put"},
		{"cron: @daily" + rest, "5: not valid YAML: found character that cannot start any token: put"},
		{"cron: ''" + rest, "4: schedules.s: give exactly one of cron, every and at"},
		{"every: 1h\n    cron: '@daily'" + rest, "4: schedules.s: give exactly one of cron, every and at"},
		{"every: 10" + rest, `5: schedules.s.every: "10" has no unit`},
		{"every: 500ms" + rest, "5: schedules.s.every: it is 500ms, but must be"},
		{"at: 2027-03-01T09:00:00" + rest, `5: schedules.s.at: "2027-03-01T09:00:00" is not a time with`},
		{"every: 1h\n    time_zone: Berlin" + rest, `6: schedules.s.time_zone: "Berlin" is not a time zone`},
		{"every: 1h\n    timezone: UTC" + rest, `6: schedules.s: unknown key "timezone": did you mean "time_zone"?`},
		{"every: 1h\n    agent_id: a b" + rest, `6: schedules.s.agent_id: "a b" is not an agent id`},
		{"every: 1h\n    tenant: ''" + rest, "6: schedules.s.tenant: it is empty"},
		{"every: 1h\n    labels: {a b: c}" + rest, `6: schedules.s.labels: "a b" is not a label's name`},
		{"every: 1h\n    missed: none" + rest, `6: schedules.s.missed: "none" is not a choice`},
		{"every: 1h\n    agent: c\n    message: Go.", `6: schedules.s.agent: unknown agent`},
		{"every: 1h\n    agent: a", `4: schedules.s: the key "message" is missing`},
		{"every: 1h\n    agent: a\n    message: [urgent]", "7: schedules.s.message: an agent takes text"},
		{"every: 1h\n    agent: a\n    message: Post to #ops", "7: a # begins a comment"},
	} {
		t.Run(c.keys, func(t *testing.T) {
			file, err := config.Load(write(t, withSchedules+"  s:\n    "+c.keys), config.Options{})
			if err == nil {
				_, err = file.Build(t.Context())
			}
			wantMistakes(t, err, c.want)
		})
	}
}
