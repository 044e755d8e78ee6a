package schedule_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/legion-go/legion/schedule"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func instant(text string) time.Time { return must(time.Parse(time.RFC3339, text)) }

func ExampleSchedule_Times() {
	times, err := schedule.Schedule{Cron: "30 2 * * *", TimeZone: "Europe/Berlin"}.Times()
	if err != nil {
		panic(err)
	}
	// Berlin's clocks go from 02:00 to 03:00 on 28 March.
	tick := time.Date(2027, time.March, 27, 0, 0, 0, 0, time.UTC)
	for range 3 {
		tick = times.Next(tick)
		fmt.Println(tick)
	}
	// Output:
	// 2027-03-27 02:30:00 +0100 CET
	// 2027-03-28 03:00:00 +0200 CEST
	// 2027-03-29 02:30:00 +0200 CEST
}

func TestMistakes(t *testing.T) {
	type edit = func(*schedule.Schedule)
	cron := func(text string) edit { return func(s *schedule.Schedule) { s.Cron = text } }
	zone := func(name string) edit { return func(s *schedule.Schedule) { s.TimeZone = name } }
	every := func(d time.Duration) edit { return func(s *schedule.Schedule) { s.Cron, s.Every = "", d } }
	for _, c := range []struct {
		edit        edit
		field, says string
	}{
		{cron(""), "", "exactly one of"},
		{func(s *schedule.Schedule) { s.Every = time.Hour }, "", "exactly one of"},
		{cron(" "), "cron", "must have 5 fields"},
		{cron("0 9 * *"), "cron", "must have 5 fields"},
		{cron("0 9 * * mon, wed"), "cron", "a space beside a comma"},
		{cron("0 0 9 * * *"), "cron", "none for seconds"},
		{cron("60 * * * *"), "cron", `the minute is "60"`},
		{cron("0 22-2 * * *"), "cron", `the hour is "22-2"`},
		{cron("0 0 L * *"), "cron", "the day of the month"},
		{cron("0 0 * 0 *"), "cron", "the month"},
		{cron("0 0 * * 8"), "cron", "the day of the week"},
		{cron("0 0 * * MON#2"), "cron", "the day of the week"},
		{cron("0 0 * * 5-7/0"), "cron", "the day of the week"},
		{cron(", * * * *"), "cron", "the minute"},
		{cron("*-5 * * * *"), "cron", "the minute"},
		{cron("*/0 * * * *"), "cron", "the minute"},
		{cron("*/90 * * * *"), "cron", "use every"},
		{cron("0 0 30 2 *"), "cron", "never fires"},
		{cron("0 0 31 4,6 *"), "cron", "never fires"},
		{cron("TZ=UTC"), "cron", "time_zone"},
		{cron("CRON_TZ=Asia/Tokyo 0 9 * * *"), "cron", "time_zone"},
		{cron("@every 1h"), "cron", "use every"},
		{cron("@EVERY 1h"), "cron", "@hourly"},
		{cron("@reboot"), "cron", "@hourly"},
		{cron(strings.Repeat("1,", 1000)), "cron", "limit"},
		{zone("Europe/Berlim"), "time_zone", "IANA"},
		{zone("+01:00"), "time_zone", "IANA"},
		{zone("Local"), "time_zone", "name one"},
		{every(30), "every", "at least 1s"},
		{every(-time.Hour), "every", "at least 1s"},
		{every(1500 * time.Millisecond), "every", "whole number"},
		{func(s *schedule.Schedule) { s.Cron, s.At = "", instant("9999-01-01T00:00:00Z") }, "at", "year"},
		{func(s *schedule.Schedule) { s.Name = "a/b" }, "name", "letters"},
		{func(s *schedule.Schedule) { s.Agent = "" }, "agent", "letters"},
		{func(s *schedule.Schedule) { s.Message = " " }, "message", "empty"},
		{func(s *schedule.Schedule) { s.Message = "\xff" }, "message", "UTF-8"},
		{func(s *schedule.Schedule) { s.Message = strings.Repeat("x", 1<<17) }, "message", "limit"},
		{func(s *schedule.Schedule) { s.Missed = "none" }, "missed", "latest"},
		{func(s *schedule.Schedule) { s.Overlap = "allow" }, "overlap", "queue"},
	} {
		s := schedule.Schedule{Name: "digest", Cron: "@daily", Agent: "support", Message: "Write."}
		if err := s.Validate(); err != nil {
			t.Fatal(err)
		}
		c.edit(&s)
		mistake, ok := errors.AsType[*schedule.FieldError](s.Validate())
		if !ok || mistake.Field != c.field || !strings.Contains(mistake.Error(), c.says) {
			t.Errorf("%.200v: got %v, want %q in %q", s, mistake, c.says, c.field)
		}
	}
}

func TestJSON(t *testing.T) {
	for _, text := range []string{
		`{"name":"a","cron":"@daily","time_zone":"Asia/Tokyo","agent":"b","message":"c","agent_id":"d","missed":"all"}`,
		`{"name":"a","every":"10m","agent":"b","message":"c","overlap":"queue"}`,
		`{"name":"a","every":"10h","agent":"b","message":"c"}`,
		`{"name":"a","every":"1h0m30s","agent":"b","message":"c"}`,
		`{"name":"a","at":"2027-03-01T09:00:00.5+01:00","agent":"b","message":"c"}`,
	} {
		var s schedule.Schedule
		if err := json.Unmarshal([]byte(text), &s); err != nil {
			t.Fatal(err)
		}
		if got := string(must(json.Marshal(s))); got != text {
			t.Errorf("got %s, want %s", got, text)
		}
		status := schedule.Status{Schedule: s, Progress: schedule.Progress{State: schedule.Paused, Queued: 2}}
		var read schedule.Status
		err := json.Unmarshal(must(json.Marshal(status)), &read)
		if diff := cmp.Diff(status, read); err != nil || diff != "" {
			t.Errorf("a status came back changed: %v\n%s", err, diff)
		}
	}

	var s schedule.Schedule
	err := json.Unmarshal([]byte(`{"every": "2d", "message": {"order": 12345678901234567890}}`), &s)
	if err != nil || s.Every != 48*time.Hour || s.Message != `{"order":12345678901234567890}` {
		t.Errorf("got %+v, %v", s, err)
	}
	for text, says := range map[string]string{
		`{"timezone": "UTC"}`:           "timezone",
		`{"every": "10"}`:               "every: \"10\" is not a duration",
		`{"at": "2027-03-01T09:00:00"}`: "offset",
	} {
		if err := json.Unmarshal([]byte(text), &s); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", text, err, says)
		}
	}
}

func TestParseTime(t *testing.T) {
	for _, text := range []string{"2027-03-01t08:00:00z", "2027-03-01 09:00+01:00", "2027-03-01T09:00:00+0100"} {
		if got, err := schedule.ParseTime(text); err != nil || !got.Equal(instant("2027-03-01T08:00:00Z")) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func FuzzCron(f *testing.F) {
	for _, seed := range []string{"0 9 * * MON-FRI", "*/5 1-3 29 feb 5-7/2", "@daily", "TZ=x", "0 0 ? * 7"} {
		f.Add(seed)
	}
	now := instant("2027-03-28T00:59:59Z")
	f.Fuzz(func(t *testing.T, text string) {
		times, err := schedule.Schedule{Cron: text, TimeZone: "Europe/Berlin"}.Times()
		if err == nil && !times.Next(now).After(now) {
			t.Errorf("%q was accepted, but has no next tick", text)
		}
	})
}
