package document

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

type (
	// CountLimit is a whole number from 1, or the word unlimited, which reads as -1.
	CountLimit = Scalar[int, limitKind[int, countKind]]
	// NumberLimit is the same for any number above zero.
	NumberLimit = Scalar[float64, limitKind[float64, numberKind]]
)

const unlimited = "unlimited"

type limitKind[T int | float64, K Kind[T]] struct{}

func (limitKind[T, K]) Parse(text string) (T, error) {
	if strings.EqualFold(strings.TrimSpace(text), unlimited) {
		return -1, nil
	}
	var kind K
	n, err := kind.Parse(text)
	if err == nil && n <= 0 {
		// Some would mean no limit by it, and some that nothing is allowed.
		err = errors.New("must be more than zero")
	}
	if err != nil {
		return 0, fmt.Errorf("%w, or write %s", err, unlimited)
	}
	return n, nil
}

func (limitKind[T, K]) Schema() *jsonschema.Schema {
	var kind K
	return &jsonschema.Schema{
		Types:            []string{kind.Schema().Type, "string"},
		ExclusiveMinimum: new(0.0),
		Pattern:          "^" + unlimited + "$",
	}
}
