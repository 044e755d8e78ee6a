package schedule

import (
	"errors"
	"fmt"
	"time"
	_ "time/tzdata" // A small container image has no zone files of its own.
)

// Times are the ticks of a schedule. They depend on nothing but the schedule, so every process finds the same ones.
type Times struct {
	zone *time.Location
	// One of the rest is set.
	cron  *expression
	every time.Duration
	at    time.Time
}

// Times reads Cron, Every or At, with TimeZone. Its error has a [FieldError] for each mistake in those.
func (s Schedule) Times() (Times, error) {
	t := Times{every: s.Every, at: s.At}
	var zoneErr, cronErr, everyErr, atErr, countErr error
	t.zone, zoneErr = loadZone(s.TimeZone)
	given := 0
	if s.Cron != "" {
		given++
		t.cron, cronErr = parseCron(s.Cron)
	}
	if s.Every != 0 {
		given++
		everyErr = checkInterval(s.Every)
		if s.TimeZone != "" && zoneErr == nil {
			zoneErr = errors.New("an interval counts in UTC, whatever the zone: use cron to follow a zone's clocks")
		}
	}
	if !s.At.IsZero() {
		given++
		atErr = checkYear(s.At)
	}
	if given != 1 {
		countErr = errors.New("give exactly one of cron, every and at")
	}
	err := errors.Join(inField("", countErr), inField("cron", cronErr),
		inField("every", everyErr), inField("at", atErr), inField("time_zone", zoneErr))
	if err != nil {
		return Times{}, err
	}
	return t, nil
}

func loadZone(name string) (*time.Location, error) {
	if name == "Local" || name == "localtime" {
		return nil, errors.New("processes may differ in their local zone: name one, as in Europe/Berlin")
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("%.64q is not a time zone: use its IANA name, as in Europe/Berlin or UTC", name)
	}
	return zone, nil
}

func checkInterval(every time.Duration) error {
	if every < time.Second || every%time.Second != 0 {
		return fmt.Errorf("it is %v, but must be a whole number of seconds, and at least 1s", every)
	}
	return nil
}

// checkYear keeps a time within what every store can hold.
func checkYear(at time.Time) error {
	const first, last = 1970, 2200
	if year := at.UTC().Year(); year < first || year > last {
		return fmt.Errorf("its year must be from %d to %d", first, last)
	}
	return nil
}

// Next returns the first tick after a time, in the schedule's zone. It returns the zero time if there is none.
//
// When the clocks change, a cron time that they skip fires once, right after the gap, and one that they repeat fires
// the first time only. An expression that names every hour, such as "*/15 * * * *", is about the pace and not the time
// of day: it fires whenever the clocks show a match, so it goes on through a repeated hour and makes up for no gap.
func (t Times) Next(after time.Time) time.Time {
	switch {
	case t.cron != nil:
		return t.cron.next(after.In(t.zone))
	case t.every > 0:
		seconds := int64(t.every / time.Second)
		sinceTick := (after.Unix()%seconds + seconds) % seconds
		return time.Unix(after.Unix()-sinceTick+seconds, 0).In(t.zone)
	case !t.at.IsZero() && t.at.After(after):
		return t.at.In(t.zone)
	}
	return time.Time{}
}

// Between counts the ticks that come after one time and no later than another.
// It also returns the newest of them, up to keep, oldest first.
func (t Times) Between(after, through time.Time, keep int) (newest []time.Time, count int64) {
	if t.every > 0 {
		// A month of seconds need not be counted one by one.
		if passed := int64(through.Sub(after)/t.every) - int64(keep); passed > 0 {
			after = after.Add(time.Duration(passed) * t.every)
			count = passed
		}
	}
	for tick := t.Next(after); !tick.IsZero() && !tick.After(through); tick = t.Next(tick) {
		count++
		newest = append(newest, tick)
		if len(newest) > keep {
			newest = newest[1:]
		}
	}
	return newest, count
}
