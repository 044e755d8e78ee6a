package schema

import (
	"math/big"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/message"
)

// exactBound words a number's mismatch with every digit. The library rounds both
// numbers, and so can say that it got the very number that it wants.
type exactBound struct {
	jsonschema.ErrorKind
	got, want *big.Rat
}

func (b exactBound) LocalizedString(*message.Printer) string {
	return b.KeywordPath()[0] + ": got " + allDigits(b.got) + ", want " + allDigits(b.want)
}

func allDigits(number *big.Rat) string {
	places, _ := number.FloatPrec()
	return number.FloatString(places)
}

func withAllDigits(mismatch jsonschema.ErrorKind) jsonschema.ErrorKind {
	switch k := mismatch.(type) {
	case *kind.Minimum:
		return exactBound{ErrorKind: k, got: k.Got, want: k.Want}
	case *kind.Maximum:
		return exactBound{ErrorKind: k, got: k.Got, want: k.Want}
	case *kind.ExclusiveMinimum:
		return exactBound{ErrorKind: k, got: k.Got, want: k.Want}
	case *kind.ExclusiveMaximum:
		return exactBound{ErrorKind: k, got: k.Got, want: k.Want}
	case *kind.MultipleOf:
		return exactBound{ErrorKind: k, got: k.Got, want: k.Want}
	}
	return mismatch
}
