package cli_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/cli"
	"github.com/legion-go/legion/schedule"
	"github.com/legion-go/legion/store/sqlite"
)

const digestSchedule = `
schedules:
  digest: {cron: "0 9 * * MON", time_zone: Asia/Tokyo, agent: support, agent_id: d, message: Write the digest.}
`

func TestTheSchedulesOfTheFile(t *testing.T) {
	r := newRig(t)
	r.serving(digestSchedule)
	r.run(0, "check").shows("digest, to support: 0 9 * * MON Asia/Tokyo", "Mon ", " 09:00:00 JST")
	r.run(0, "schedules").shows("digest", "support", "dormant", "Mon ", " 09:00:00 JST")
	r.run(0, "__complete", "schedules", "pause", "").shows("digest\t")
	r.run(2, "schedules", "remove", "digest").says("Next: shop schedules pause digest")
	r.hasOnly("legion.yaml")

	// The pause must outlast the command, although there was no database before it.
	r.run(0, "schedules", "pause", "digest").prints("The schedule digest is paused.\n").says("has been created")
	for range 2 {
		r.run(0, "schedules", "run", "digest", "--key", "k").prints("echo: Write the digest.\n")
	}
	shown := decode[schedule.Status](r.run(0, "schedules", "show", "digest", "--json"))
	if shown.State != schedule.Paused || shown.Counts.Fired != 1 || shown.Last.AgentID != "d" {
		t.Errorf("the schedule is %+v", shown)
	}
	r.run(0, "schedules", "resume", "digest").shows("Its next time is Mon ")
}

func TestAddingAndRemovingASchedule(t *testing.T) {
	d := newReturnsDesk(t)
	added := decode[schedule.Status](d.start(`{"id": "1017"}`,
		"schedules", "add", "sweep", "returns", "-", "--every", "90m", "--overlap", "queue", "--json").exits(0))
	if added.Every != 90*time.Minute || added.Overlap != schedule.OverlapQueue || len(added.Next) != 5 {
		t.Errorf("added %+v", added)
	}
	d.run(2, "schedules", "add", "sweep", "support", "Hi", "--every", "1h").says("another schedule is named sweep")
	d.run(0, "check", "--open-runs")
	d.withoutWorkflows(func() {
		d.run(0, "schedules").shows("sweep", "returns", "every 1h30m", "active")
		d.run(1, "check", "--open-runs").shows("ticks would be refused: agent: no agent or workflow", "schedule/sweep")
	})

	d.run(6, "schedules", "run", "sweep").shows("is waiting.", "'parcel arrived'")
	tick := decode[schedule.Tick](d.run(0, "schedules", "run", "sweep", "--detach", "--json"))
	if n := d.labels.Load(); n != 1 {
		t.Errorf("%d labels were printed, so --detach ran the workflow", n)
	}
	d.run(6, "resume", tick.AgentID)

	d.run(0, "schedules", "remove", "sweep")
	d.run(0, "schedules", "--json").prints("[]\n")
}

func TestAMistakenScheduleCreatesNoDatabase(t *testing.T) {
	d := newReturnsDesk(t)
	d.configure("")
	for _, c := range []struct {
		code       int
		args, want string
	}{
		{2, "add s support Hi", "exactly one of --cron, --every and --at"},
		{2, "add s support Hi --cron 0 9 * * *", `--cron "0 9 * * *"`},
		{2, "add s support Hi --cron @daily --time-zone Berlin", "is not a time zone"},
		{2, "add s support Hi --every often", "--every"},
		{2, "add s support Hi --at tomorrow", `--at "tomorrow"`},
		{2, "add s support Hi --at 2020-01-01T00:00:00Z", "has passed"},
		{2, "add s keyless Hi --every 1h", "OPENAI_API_KEY"},
		{7, "add s supp Hi --every 1h", "did you mean support?"},
		{3, "pause s", "no schedule named"},
		{3, "run s", "no schedule named"},
		{3, "remove s", "Next: shop schedules"},
	} {
		d.run(c.code, strings.Fields("schedules "+c.args)...).says(c.want)
	}
	d.serving("")
	d.run(2, "schedules", "add", "s", "returns", "{id: 1}", "--every", "1h").says("not valid JSON", "single quotes")
	d.hasOnly("legion.yaml")
}

func TestTheSchedulesOfAnAppsOwnConfig(t *testing.T) {
	r := newRig(t)
	nightly := schedule.Schedule{Name: "nightly", Cron: "@daily", Agent: "support", Message: "Any news?"}
	r.app = cli.App{Name: "shop", Config: func(context.Context) (legion.Config, error) {
		return legion.Config{
			Store:     sqlite.New("own.db"),
			Agents:    []*agent.Agent{support},
			Schedules: []schedule.Schedule{nightly},
		}, nil
	}}
	r.run(0, "schedules").shows("nightly", "@daily UTC", "00:00:00 UTC")
	tick := decode[schedule.Tick](r.run(0, "schedules", "run", "nightly", "--detach", "--json"))
	if queued := r.state(tick.AgentID).Queued; len(queued) != 1 || queued[0].Content != "Any news?" {
		t.Errorf("queued: %+v", queued)
	}
}
