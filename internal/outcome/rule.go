package outcome

// The guarantees, as package agent spells them. A tool may also state none.
const (
	ReadOnly    = "read_only"
	AtLeastOnce = "at_least_once"
	AtMostOnce  = "at_most_once"
)

// Call is what the rule needs to know of a call or a delivery.
type Call struct {
	// Guarantee is one of the constants above, or is empty if the tool states none.
	Guarantee string
	// Unanswered reports that an earlier attempt had no answer.
	Unanswered bool
	// MayRetry reports that an attempt is left, and that the call is still wanted.
	MayRetry bool
	// Patient reports that the user asked for retries. They then also cover the
	// failures that could safely have been reported.
	Patient bool
}

// Next is what follows an attempt.
type Next int

const (
	// Report hands the outcome to whoever made the call.
	Report Next = iota
	// Retry makes another attempt under the same key.
	Retry
	// Doubt leaves the call to a reconciler or a person.
	Doubt
)

// After returns what follows an attempt that ended as kind says.
func (c Call) After(kind Kind) Next {
	// Proof covers one attempt. A resend that is refused says nothing of an earlier one that had no answer.
	mayHaveActed := c.Guarantee != ReadOnly && (kind == NoAnswer || c.Unanswered)
	switch {
	case kind == Done:
		return Report
	case mayHaveActed && c.Guarantee == AtLeastOnce && c.MayRetry:
		return Retry
	case mayHaveActed:
		return Doubt
	case kind == NoAnswer, kind == NotYet:
		// The call only reads, or it did nothing. So it is safe both to retry it and to report it.
		return c.retryIfPatient()
	case kind == Failed && c.Guarantee == AtMostOnce:
		return Doubt
	default:
		return Report
	}
}

func (c Call) retryIfPatient() Next {
	if c.Patient && c.MayRetry {
		return Retry
	}
	return Report
}
