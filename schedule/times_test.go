package schedule_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/legion-go/legion/schedule"
)

func TestNext(t *testing.T) {
	const berlin, lordHowe = "Europe/Berlin", "Australia/Lord_Howe"
	for _, c := range []struct{ name, cron, zone, after, want string }{
		{"weekdays", "0 9 * * MON-FRI", berlin, "2027-01-01T08:00:00Z", "01-04 09:00+0100, 01-05 09:00+0100"},
		{"7 is Sunday", "0 0 * * 7", "", "2027-01-01T00:00:00Z", "01-03 00:00+0000, 01-10 00:00+0000"},
		{"a range to Sunday", "0 0 * * Sat-Sun", "", "2027-01-01T00:00:00Z",
			"01-02 00:00+0000, 01-03 00:00+0000, 01-09 00:00+0000"},
		{"steps to Sunday", "0 0 * * 3-7/4", "", "2027-01-01T00:00:00Z", "01-03 00:00+0000, 01-06 00:00+0000"},
		{"either day", "0 0 5 * SUN", "", "2027-01-01T00:00:00Z", "01-03 00:00+0000, 01-05 00:00+0000"},
		{"a descriptor", " @Daily\r\n", berlin, "2027-01-01T00:00:00Z", "01-02 00:00+0100"},
		{"two times in a gap fire as one", "0,30 2,3 * * *", berlin, "2027-03-28T00:00:00Z",
			"03-28 03:00+0200, 03-28 03:30+0200, 03-29 02:00+0200"},
		{"a repeated time", "30 2 * * *", berlin, "2027-10-31T00:00:00Z", "10-31 02:30+0200, 11-01 02:30+0100"},
		{"from within the repeat", "30 2 * * *", berlin, "2027-10-31T01:10:00Z", "11-01 02:30+0100"},
		{"every hour goes through the repeat", "*/30 * * * *", berlin, "2027-10-31T00:00:00Z",
			"10-31 02:30+0200, 10-31 02:00+0100, 10-31 02:30+0100, 10-31 03:00+0100"},
		{"every hour makes up for no gap", "30 * * * *", berlin, "2027-03-28T00:00:00Z",
			"03-28 01:30+0100, 03-28 03:30+0200"},
		{"a gap of half an hour", "15 2 * * *", lordHowe, "2027-10-02T00:00:00Z", "10-03 02:30+1100"},
		{"a gap at midnight", "@daily", "America/Havana", "2027-03-13T12:00:00Z",
			"03-14 01:00-0400, 03-15 00:00-0400"},
		{"a day that was skipped", "0 9 * * *", "Pacific/Apia", "2011-12-29T20:00:00Z",
			"12-31 00:00+1400, 12-31 09:00+1400"},
		{"the last day of a leap year", "0 9 * * *", berlin, "2040-12-30T12:00:00Z",
			"12-31 09:00+0100, 01-01 09:00+0100"},
	} {
		times := must(schedule.Schedule{Cron: c.cron, TimeZone: c.zone}.Times())
		tick := instant(c.after)
		var got []string
		for range strings.Count(c.want, ",") + 1 {
			tick = times.Next(tick)
			got = append(got, tick.Format("01-02 15:04-0700"))
		}
		if text := strings.Join(got, ", "); text != c.want {
			t.Errorf("%s: got %s, want %s", c.name, text, c.want)
		}
	}
}

func TestNextLeapDayIsEightYearsAway(t *testing.T) {
	times := must(schedule.Schedule{Cron: "0 0 29 2 *", TimeZone: "Europe/London"}.Times())
	if got := times.Next(instant("2096-03-01T00:00:00Z")); !got.Equal(instant("2104-02-29T00:00:00Z")) {
		t.Errorf("got %v", got)
	}
}

func TestIntervalsAndSingleTimes(t *testing.T) {
	start := instant("2027-01-01T00:03:20Z")
	every := must(schedule.Schedule{Every: 10 * time.Minute}.Times())
	newest, count := every.Between(start, instant("2027-01-02T00:00:00Z"), 2)
	want := []time.Time{instant("2027-01-01T23:50:00Z"), instant("2027-01-02T00:00:00Z")}
	if diff := cmp.Diff(want, newest); count != 144 || diff != "" {
		t.Errorf("got %d ticks, want 144\n%s", count, diff)
	}

	once := must(schedule.Schedule{At: start}.Times())
	if got := once.Next(start.Add(-time.Nanosecond)); !got.Equal(start) {
		t.Errorf("got %v, want %v", got, start)
	}
	if got := once.Next(start); !got.IsZero() {
		t.Errorf("a single time came again at %v", got)
	}
}

// TestNextAgainstEveryMinute watches a zone's clocks minute by minute, around a change, for random expressions.
func TestNextAgainstEveryMinute(t *testing.T) {
	zones := []string{
		"Europe/Berlin", "Europe/Dublin", "America/New_York", "America/Havana", "America/Santiago", "America/Nuuk",
		"Australia/Lord_Howe", "Pacific/Chatham", "Antarctica/Troll", "Africa/Cairo", "Asia/Beirut",
	}
	random := rand.New(rand.NewPCG(15, 5))
	for range 120 {
		zone := must(time.LoadLocation(zones[random.IntN(len(zones))]))
		_, change := time.Date(2024+random.IntN(20), time.Month(1+random.IntN(12)), 1, 0, 0, 0, 0, zone).ZoneBounds()
		change = change.Truncate(time.Minute)
		start := change.Add(-26 * time.Hour)
		end := change.Add(26 * time.Hour)
		p := randomPattern(random, change)
		want := p.watch(start, end)

		times := must(schedule.Schedule{Cron: p.String(), TimeZone: zone.String()}.Times())
		got, _ := times.Between(start, end, len(want)+1)
		if !slices.EqualFunc(got, want, time.Time.Equal) {
			t.Fatalf("%q in %v around %v:\n%s", p, zone, change, cmp.Diff(want, got))
		}
		// A process may begin to look at any moment, not only at a tick.
		for range 20 {
			after := change.Add(time.Duration(random.Int64N(int64(6*time.Hour))) - 3*time.Hour)
			i := slices.IndexFunc(want, after.Before)
			if got := times.Next(after); i >= 0 && !got.Equal(want[i]) {
				t.Fatalf("%q in %v after %v: got %v, want %v", p, zone, after, got, want[i])
			}
		}
	}
}

// pattern is a cron expression as lists of values. An empty list is a star.
type pattern struct{ minutes, hours, days, weekdays []int }

// randomPattern favours the hours and days near a change of the clocks.
func randomPattern(random *rand.Rand, change time.Time) pattern {
	some := func(starOneIn int, value func() int) (values []int) {
		if random.IntN(starOneIn) > 0 {
			for range 1 + random.IntN(3) {
				values = append(values, value())
			}
		}
		return values
	}
	nearDay := func() time.Time { return change.AddDate(0, 0, random.IntN(3)-1) }
	return pattern{
		minutes:  some(8, func() int { return random.IntN(12) * 5 }),
		hours:    some(4, func() int { return (change.Hour() + 22 + random.IntN(4)) % 24 }),
		days:     some(2, func() int { return nearDay().Day() }),
		weekdays: some(2, func() int { return int(nearDay().Weekday()) }),
	}
}

func (p pattern) String() string {
	list := func(values []int) string {
		if values == nil {
			return "*"
		}
		var words []string
		for _, value := range values {
			words = append(words, strconv.Itoa(value))
		}
		return strings.Join(words, ",")
	}
	return strings.Join([]string{list(p.minutes), list(p.hours), list(p.days), "*", list(p.weekdays)}, " ")
}

func (p pattern) matches(clock time.Time) bool {
	has := func(values []int, value int) bool { return values == nil || slices.Contains(values, value) }
	day := has(p.days, clock.Day()) && has(p.weekdays, int(clock.Weekday()))
	if p.days != nil && p.weekdays != nil {
		day = has(p.days, clock.Day()) || has(p.weekdays, int(clock.Weekday()))
	}
	return day && has(p.hours, clock.Hour()) && has(p.minutes, clock.Minute())
}

// watch returns the ticks after start. A time of day fires when the clocks first reach it or pass it.
func (p pattern) watch(start, end time.Time) (ticks []time.Time) {
	clockAt := func(t time.Time) time.Time {
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), 0, 0, time.UTC)
	}
	reached := clockAt(start)
	for now := start.Add(time.Minute); !now.After(end); now = now.Add(time.Minute) {
		fires := p.hours == nil && p.matches(clockAt(now))
		for p.hours != nil && reached.Before(clockAt(now)) {
			reached = reached.Add(time.Minute)
			fires = fires || p.matches(reached)
		}
		if fires {
			ticks = append(ticks, now)
		}
	}
	return ticks
}
