package schedule

import "time"

// A reading, in this file, is what a zone's clocks show. It is held as a time in UTC, where no hour is skipped or
// repeated. Matches are found among readings, and then turned into instants by the offset that is in force.

// next returns the first tick after a time, in that time's zone. [Times.Next] has the rules.
func (e *expression) next(after time.Time) time.Time {
	isTimeOfDay := !e.hasEveryHour()
	from := after.Truncate(time.Second).Add(time.Second)
	// A match that falls in a gap every time, for all these years, is never going to come.
	for giveUp := from.AddDate(longestWait, 0, 0); from.Before(giveUp); {
		p := periodAt(from)
		earliest := reading(from, p.offset)
		if isTimeOfDay && !p.start.IsZero() {
			// The earlier clocks stopped at this reading. It is in the gap if
			// they went forward, and at the end of the repeat if they went back.
			stoppedAt := reading(p.start, p.offsetBefore)
			if from.Equal(p.start) || stoppedAt.After(earliest) {
				earliest = stoppedAt
			}
		}
		tick := e.firstMatch(earliest).Add(-p.offset)
		if tick.Before(from) {
			tick = from
		}
		if p.end.IsZero() || tick.Before(p.end) {
			return tick.In(after.Location())
		}
		from = p.end
	}
	return time.Time{}
}

// period is a stretch of time in which a zone's clocks do not change. A bound that it lacks is zero.
type period struct {
	start, end           time.Time
	offset, offsetBefore time.Duration
}

func periodAt(t time.Time) period {
	p := period{offset: offsetAt(t)}
	p.start, p.end = t.ZoneBounds()
	p.offsetBefore = offsetAt(p.start.Add(-time.Second))
	if !p.end.IsZero() && !p.end.After(t) {
		// Where a zone's table ends and its yearly rule begins, package time ends a leap year a day early.
		p.end = p.end.Add(24 * time.Hour)
	}
	return p
}

func offsetAt(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

func reading(t time.Time, offset time.Duration) time.Time { return t.UTC().Add(offset) }

func (e *expression) hasEveryHour() bool {
	const everyHour = 1<<24 - 1
	return e.hours&everyHour == everyHour
}

// longestWait is in years. It spans the eight from one 29 February to the next, as around 2100.
const longestWait = 9

// firstMatch returns the first reading from this one on that matches, or the zero time if none ever does.
func (e *expression) firstMatch(from time.Time) time.Time {
	t := from.Add(time.Minute - time.Nanosecond).Truncate(time.Minute)
	for lastYear := t.Year() + longestWait; t.Year() <= lastYear; {
		switch {
		case !e.hasDay(t):
			t = t.Truncate(24 * time.Hour).Add(24 * time.Hour)
		case !e.hours.has(t.Hour()):
			t = t.Truncate(time.Hour).Add(time.Hour)
		case !e.minutes.has(t.Minute()):
			t = t.Add(time.Minute)
		default:
			return t
		}
	}
	return time.Time{}
}

// hasDay follows cron's custom: if both the day of the month and the day of the week are given, either will do.
func (e *expression) hasDay(t time.Time) bool {
	if !e.months.has(int(t.Month())) {
		return false
	}
	hasDate := e.days.has(t.Day())
	hasWeekday := e.weekdays.has(int(t.Weekday()))
	if e.days.isStar() || e.weekdays.isStar() {
		return hasDate && hasWeekday
	}
	return hasDate || hasWeekday
}
