package step

import (
	"errors"
	"testing"

	"github.com/legion-go/legion/event"
)

// applyInATurn applies an entry to an agent that has a turn open.
func applyInATurn(entry event.Data) error {
	n := newNode(rootUID, "shop", "shop", "")
	n.applyTurnStarted(&event.TurnStarted{Turn: 1}, startOfTime)
	return n.apply(entry, startOfTime)
}

func TestEveryTypeOfEntryIsApplied(t *testing.T) {
	for _, name := range event.Types() {
		entry, err := event.Decode(name, []byte("{}"))
		if err != nil {
			t.Fatal(err)
		}
		if _, isOnlyStreamed := entry.(*event.TextDelta); isOnlyStreamed {
			continue
		}
		if err := applyInATurn(entry); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAnEntryThatNothingAppliesIsAnError(t *testing.T) {
	if err := applyInATurn(&event.Unknown{Name: "new_type"}); !errors.Is(err, errNotApplied) {
		t.Errorf("got %v", err)
	}
}
