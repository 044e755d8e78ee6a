package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// expression is a parsed cron expression.
type expression struct {
	minutes, hours, days, months, weekdays set
}

// set has a bit for each value of a field.
type set uint64

func (s set) has(value int) bool { return s&(1<<value) != 0 }

// isStar reports that the field was written as * or ?, which the parser marks in the top bit.
func (s set) isStar() bool { return s.has(63) }

// field is one of an expression's five.
type field struct {
	name string
	// values says what it may hold.
	values string
	// size is how many values it has.
	size int
}

var fields = []field{
	{name: "minute", values: "0 to 59", size: 60},
	{name: "hour", values: "0 to 23", size: 24},
	{name: "day of the month", values: "1 to 31", size: 31},
	{name: "month", values: "1 to 12 or JAN to DEC", size: 12},
	{name: "day of the week", values: "0 to 7 or SUN to SAT", size: 7},
}

const (
	weekdayField = 4
	// longestCron has room for a list of every value of every field.
	longestCron = 1000
)

func parseCron(text string) (*expression, error) {
	if len(text) > longestCron {
		return nil, fmt.Errorf("it is longer than the limit of %d bytes", longestCron)
	}
	words := strings.Fields(text)
	if err := checkWords(words); err != nil {
		return nil, err
	}
	if len(words) == len(fields) {
		words[weekdayField] = sundayAsZero(words[weekdayField])
	}
	parsed, err := cron.ParseStandard(strings.ToLower(strings.Join(words, " ")))
	spec, isSpec := parsed.(*cron.SpecSchedule)
	if err != nil || !isSpec {
		return nil, fmt.Errorf("%.64q is not one of @hourly, @daily, @weekly, @monthly and @yearly", text)
	}
	e := &expression{
		minutes:  set(spec.Minute),
		hours:    set(spec.Hour),
		days:     set(spec.Dom),
		months:   set(spec.Month),
		weekdays: set(spec.Dow),
	}
	if e.firstMatch(time.Unix(0, 0).UTC()).IsZero() {
		return nil, fmt.Errorf("%.64q never fires: its months have no such day", text)
	}
	return e, nil
}

// checkWords finds every mistake but an unknown descriptor, such as @dayly.
func checkWords(words []string) error {
	text := strings.Join(words, " ")
	switch {
	case strings.HasPrefix(text, "TZ="), strings.HasPrefix(text, "CRON_TZ="):
		return errors.New("give the zone in time_zone, and not in front of the expression")
	case strings.HasPrefix(text, "@every"):
		return errors.New("for an interval, use every in place of cron")
	case strings.HasPrefix(text, "@"):
		return nil
	case len(words) > len(fields) && (strings.Contains(text, ", ") || strings.Contains(text, " ,")):
		return fmt.Errorf("%.64q has a space beside a comma, which splits its field: write a list as in MON,WED", text)
	case len(words) > len(fields):
		return fmt.Errorf("%.64q has %d fields, but takes 5: there is none for seconds or years, "+
			"and every gives intervals of under a minute", text, len(words))
	case len(words) < len(fields):
		return fmt.Errorf("%.64q must have 5 fields: minute, hour, day of the month, month and day of the week, "+
			`as in "0 9 * * MON-FRI"`, text)
	}
	for i, word := range words {
		if err := checkField(i, word); err != nil {
			return err
		}
	}
	return nil
}

// listItem is a star, a value or a range, with or without a step. The parser alone would let "*-5" and "1,," pass.
var listItem = regexp.MustCompile(`^(?:[*?]|(\w+)(?:-(\w+))?)(?:/(\d+))?$`)

// checkField parses one field among stars, so that the error can name it.
func checkField(i int, word string) error {
	f := fields[i]
	alone := slices.Repeat([]string{"*"}, len(fields))
	alone[i] = word
	alone[weekdayField] = sundayAsZero(alone[weekdayField])
	wrong := fmt.Errorf("the %s is %.40q: use * or %s, in lists (1,3), rising ranges (1-5) and steps (*/2)",
		f.name, word, f.values)
	for item := range strings.SplitSeq(word, ",") {
		parts := listItem.FindStringSubmatch(item)
		if parts == nil {
			return wrong
		}
		if step, _ := strconv.Atoi(parts[3]); step > f.size {
			return fmt.Errorf("the %s is %.40q, but its steps start again after %d: for a longer interval, use every",
				f.name, word, f.size)
		}
	}
	if _, err := cron.ParseStandard(strings.Join(alone, " ")); err != nil {
		return wrong
	}
	return nil
}

var weekdayNames = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

// sundayAsZero rewrites a list of weekdays for the parser, which knows Sunday only as the start
// of the week. So 7 becomes 0, and FRI-SUN becomes 5,6,0. Anything else stays as it is.
func sundayAsZero(word string) string {
	const sunday = 7
	items := strings.Split(strings.ToLower(word), ",")
	for i, item := range items {
		parts := listItem.FindStringSubmatch(item)
		if parts == nil {
			continue
		}
		first, err := strconv.Atoi(parts[1])
		if err != nil {
			first = slices.Index(weekdayNames, parts[1])
		}
		step := 1
		if parts[3] != "" {
			step, _ = strconv.Atoi(parts[3])
		}
		endsOnSunday := parts[2] == "7" || (parts[2] == "sun" && first > 0) || (parts[2] == "" && first == sunday)
		if !endsOnSunday || first < 0 || first > sunday || step < 1 || step > sunday {
			continue
		}
		var days []string
		for day := first; day <= sunday; day += step {
			days = append(days, strconv.Itoa(day%sunday))
		}
		items[i] = strings.Join(days, ",")
	}
	return strings.Join(items, ",")
}
