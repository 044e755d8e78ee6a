package event

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestTheManualListsEveryType(t *testing.T) {
	manual, err := os.ReadFile("../docs/events.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Sorted(maps.Keys(types)) {
		if !strings.Contains(string(manual), "`"+name+"`") {
			t.Errorf("docs/events.md does not list %s", name)
		}
	}
}
