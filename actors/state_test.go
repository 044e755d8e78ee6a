package actors

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestTheTourShowsEveryChangeOfState(t *testing.T) {
	tour, err := os.ReadFile("../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	for from, causes := range moves {
		_, row, found := strings.Cut(string(tour), fmt.Sprintf("\n| `%s` |", from))
		if !found {
			t.Errorf("docs/architecture.md has no row for the state %s", from)
		}
		row, _, _ = strings.Cut(row, "\n")
		for why, to := range causes {
			if moves[to] == nil {
				t.Errorf("nothing leads out of the state %s", to)
			}
			if to != from && !strings.Contains(row, fmt.Sprintf("`%s`", to)) {
				t.Errorf("docs/architecture.md does not say that %s leads to %s when %s", from, to, why)
			}
		}
	}
}
