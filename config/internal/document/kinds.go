package document

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/legion-go/legion/internal/duration"
)

// The scalars. Quotes make no difference to any of them.
type (
	// Text is any scalar, exactly as it is written.
	Text = Scalar[string, textKind]
	// Bool is true, yes, on or 1, or their opposites, in any case.
	Bool = Scalar[bool, boolKind]
	// Count is a whole number from 0.
	Count = Scalar[int, countKind]
	// Positive is a whole number from 1.
	Positive = Scalar[int, positiveKind]
	// Number is any finite number.
	Number = Scalar[float64, numberKind]
	// Duration is a time of at least 1ms, with units up to days.
	Duration = Scalar[time.Duration, durationKind]
	// Size is a positive number of bytes, with or without a unit.
	Size = Scalar[int, sizeKind]
)

type (
	textKind     struct{}
	boolKind     struct{}
	countKind    struct{}
	positiveKind struct{}
	numberKind   struct{}
	durationKind struct{}
	sizeKind     struct{}
)

func (textKind) Parse(text string) (string, error) { return text, nil }

func (textKind) Schema() *jsonschema.Schema {
	return &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}
}

// ParseBool reads text as a [Bool] does.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("is neither true nor false")
}

func (boolKind) Parse(text string) (bool, error) { return ParseBool(text) }
func (boolKind) Schema() *jsonschema.Schema      { return &jsonschema.Schema{Type: "boolean"} }

// ParseCount reads text as a [Count] does.
func ParseCount(text string) (int, error) {
	n, err := strconv.Atoi(strings.ReplaceAll(strings.TrimSpace(text), "_", ""))
	switch {
	case n < 0:
		return 0, errors.New("must not be negative")
	case errors.Is(err, strconv.ErrRange):
		return 0, errors.New("is too large")
	case err != nil:
		return 0, errors.New("is not a whole number: write digits only, as in 1000")
	}
	return n, nil
}

func (countKind) Parse(text string) (int, error) { return ParseCount(text) }

func (countKind) Schema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "integer", Minimum: new(0.0)}
}

func (positiveKind) Parse(text string) (int, error) {
	n, err := ParseCount(text)
	if err == nil && n == 0 {
		err = errors.New("must be at least 1: leave the key out for the default")
	}
	return n, err
}

func (positiveKind) Schema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "integer", Minimum: new(1.0)}
}

func (numberKind) Parse(text string) (float64, error) {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, errors.New("is not a number: write it as in 100 or 0.5")
	}
	return n, nil
}

func (numberKind) Schema() *jsonschema.Schema { return &jsonschema.Schema{Type: "number"} }

var (
	bareNumber = regexp.MustCompile(`^[\d.]+$`)
	// unitSpace matches the spaces on either side of a unit, as in "1 h 30 m".
	unitSpace = regexp.MustCompile(`(\d) +([a-zµ])|([a-z]) +(\d)`)
)

func (durationKind) Parse(text string) (time.Duration, error) {
	text = unitSpace.ReplaceAllString(strings.TrimSpace(text), "$1$2$3$4")
	if bareNumber.MatchString(text) {
		return 0, errors.New("has no unit: add ms, s, m, h or d, as in 30s")
	}
	d, err := duration.Parse(text)
	switch {
	case err != nil:
		return 0, errors.New("is not a duration: write it as in 500ms, 30s, 1h30m or 3d")
	case d <= 0:
		return 0, errors.New("must be more than zero: for its default, if it has one, leave the key out")
	}
	return d, duration.CheckLeast(d)
}

func (durationKind) Schema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Pattern: `^([0-9.]+ *(ns|us|µs|ms|s|m|h|d) *)+$`}
}

func (sizeKind) Parse(text string) (int, error) {
	n, err := humanize.ParseBytes(strings.ReplaceAll(strings.TrimSpace(text), "_", ""))
	switch {
	case err != nil || strings.Contains(text, ","): // The parser would read 1,5MB as 15MB.
		return 0, errors.New("is not a size: write it as in 40000, 40KB or 64MiB")
	case n == 0:
		return 0, errors.New("must be more than zero: leave the key out for the default")
	case n > math.MaxInt:
		return 0, errors.New("is too large")
	}
	return int(n), nil
}

func (sizeKind) Schema() *jsonschema.Schema {
	return &jsonschema.Schema{
		Types:   []string{"integer", "string"},
		Minimum: new(1.0),
		Pattern: `^[0-9._]+ *([KkMmGgTt]i?)?[Bb]?$`,
	}
}
