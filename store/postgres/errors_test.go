package postgres

import "testing"

func TestAnUnknownOutcomeIsNoSuccess(t *testing.T) {
	for _, outcome := range []string{"", "running", "OK"} {
		if errorOf(outcome) == nil {
			t.Errorf("the outcome %q counts as a success", outcome)
		}
	}
}
