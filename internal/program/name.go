package program

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/text"
)

const mostNameBytes = 200

// CheckName refuses a name that is no good for a step, a signal or a change. People read these, and type them.
func CheckName(name string) error {
	isPlain := utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
	isTrimmed := name == strings.TrimSpace(name)
	if !isPlain || !isTrimmed || len(name) > mostNameBytes || !strings.ContainsFunc(name, text.IsInk) {
		const format = "%.60q is not a name: use 1 to %d bytes of text on one line, with no space at either end"
		return fmt.Errorf(format, name, mostNameBytes)
	}
	return nil
}

// Describe names a call for a person, as in `the step "print label"`.
func Describe(call event.CallMade) string {
	switch {
	case call.Undo:
		return fmt.Sprintf("the compensation %q", call.Tool)
	case call.Kind == event.KindSleep:
		return "a sleep"
	case call.Kind == event.KindID:
		return "a new id"
	case call.Kind == event.KindCancel:
		return "a cancel of an open call"
	case call.Kind == event.KindRetiredChange:
		return fmt.Sprintf("the change %q", call.Tool)
	default:
		return fmt.Sprintf("the %s %q", call.Kind, call.Tool)
	}
}
