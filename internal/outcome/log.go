package outcome

import "errors"

// Quoting returns an error that reads as headline followed by quote. The headline
// is in Legion's own words, as "the endpoint answered 500" is. The quote is what
// the other side said, which may hold a customer's data, and so reaches no log.
func Quoting(headline, quote string) error { return &quoting{headline: headline, quote: quote} }

// Unanswered returns the error of an attempt that had no answer, for a reason in Legion's own words.
func Unanswered(reason string) error { return Mark(NoAnswer, Quoting(reason, "")) }

type quoting struct{ headline, quote string }

func (q *quoting) Error() string { return q.headline + q.quote }

var descriptions = map[Kind]string{
	Done:     "its result could not be used",
	NoAnswer: "it gave no answer",
	Failed:   "it answered with an error",
	NotDone:  "it was refused",
	NotYet:   "it was refused for now",
}

// ForLog describes a failed attempt without any of the tool's own words. The journal has those.
func ForLog(err error) string {
	if q, ok := errors.AsType[*quoting](err); ok {
		return q.headline
	}
	return descriptions[Of(err)]
}
