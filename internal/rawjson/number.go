package rawjson

import (
	"cmp"
	"iter"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// MaxSafeInteger is the greatest integer that shares its float64 with no other.
const MaxSafeInteger = 1<<53 - 1

// Numbers yields each number in a value, as it is written. The value need not be valid JSON.
func Numbers(value []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		for token := range tokens(value) {
			if startsNumber(token[0]) && !yield(string(token)) {
				return
			}
		}
	}
}

var numberParts = regexp.MustCompile(`^(?:\+|(-))?0*(\d*)(?:\.(\d*))?([eE][-+]?\d+)?$`)

// NumberOf rewrites a decimal number of YAML or JavaScript, such as +1_000. or .5, as JSON has it.
func NumberOf(written string) (number string, ok bool) {
	parts := numberParts.FindStringSubmatch(strings.ReplaceAll(written, "_", ""))
	if parts == nil {
		return "", false
	}
	sign, whole, fraction, exponent := parts[1], parts[2], parts[3], parts[4]
	if fraction != "" {
		fraction = "." + fraction
	}
	return sign + cmp.Or(whole, "0") + fraction + exponent, true
}

// IsInteger reports whether a number is written in digits alone, after its sign.
func IsInteger(number string) bool { return !strings.ContainsAny(number, ".eE") }

// FitsFloat reports whether a float64 can stand for a number. It can for 0.1, which it prints
// as it was read. It cannot for a decimal that it would round, or an integer past [MaxSafeInteger].
func FitsFloat(number string) bool {
	nearest, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return false
	}
	if IsInteger(number) {
		return math.Abs(nearest) <= MaxSafeInteger
	}
	return CompareNumbers(number, strconv.FormatFloat(nearest, 'e', -1, 64)) == 0
}

// CompareNumbers compares two numbers exactly, as [cmp.Compare] would.
// Its time depends on their lengths, not on their exponents.
func CompareNumbers(a, b string) int {
	x, y := decimalOf(a), decimalOf(b)
	if x.sign != y.sign {
		return cmp.Compare(x.sign, y.sign)
	}
	return x.sign * cmp.Or(cmp.Compare(x.exponent, y.exponent), cmp.Compare(x.digits, y.digits))
}

// decimal is sign × 0.digits × 10^exponent. Its digits neither begin nor end with a zero.
type decimal struct {
	sign     int
	digits   string
	exponent int64
}

func decimalOf(number string) decimal {
	unsigned, negative := strings.CutPrefix(strings.ToLower(number), "-")
	mantissa, power, _ := strings.Cut(unsigned, "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return decimal{}
	}
	// No exponent reads as 0, and one past 62 bits as the nearest that fits.
	exponent, _ := strconv.ParseInt(power, 10, 62)
	d := decimal{
		sign:     1,
		digits:   strings.TrimRight(digits, "0"),
		exponent: exponent + int64(len(digits)-len(fraction)),
	}
	if negative {
		d.sign = -1
	}
	return d
}
