// Package number decides how a snippet holds a number so that it loses no digit.
package number

import (
	"math"
	"strconv"

	"github.com/legion-go/legion/internal/rawjson"
)

// Type is how a snippet holds a number. The script numbers.js knows these names.
type Type string

const (
	// Plain is a Number that needs no care.
	Plain Type = "plain"
	// Large is a Number past 2^53 that was written as a float, such as 1e18. JavaScript prints
	// it in digits, so it has to be told apart from an integer that the code has rounded.
	Large Type = "large"
	// BigInt is an integer past 2^53.
	BigInt Type = "BigInt"
	// Decimal is any other number that a Number would round. It keeps its text.
	Decimal Type = "Decimal"
)

const (
	// maxBigIntLength bounds the digits of a BigInt, which take quadratic time to read and to print.
	maxBigIntLength = 1000
	// printedAsFloat is where JavaScript begins to print a Number with an exponent.
	printedAsFloat = 1e21
)

// TypeOf returns the type for a number in JSON's syntax.
func TypeOf(number string) Type {
	if !rawjson.FitsFloat(number) && !spellsFloat(number) {
		if rawjson.IsInteger(number) && len(number) <= maxBigIntLength {
			return BigInt
		}
		return Decimal
	}
	value, _ := strconv.ParseFloat(number, 64) // It fits.
	if size := math.Abs(value); size > rawjson.MaxSafeInteger && size < printedAsFloat {
		return Large
	}
	return Plain
}

// spellsFloat reports whether a decimal is a float64 as %.17g prints it, as 0.10000000000000001 is 0.1.
func spellsFloat(number string) bool {
	nearest, err := strconv.ParseFloat(number, 64)
	if err != nil || rawjson.IsInteger(number) {
		return false
	}
	return rawjson.CompareNumbers(number, strconv.FormatFloat(nearest, 'g', 17, 64)) == 0
}

// HasLong reports whether JSON holds a number that is not [Plain].
func HasLong(value []byte) bool {
	for number := range rawjson.Numbers(value) {
		if TypeOf(number) != Plain {
			return true
		}
	}
	return false
}
