package event

import (
	"cmp"
	"fmt"
	"strings"
)

// Repair is how a request differs from the stored conversation.
type Repair struct {
	Changes []Change `json:"repair,omitempty"`
	// Budget, unless zero, is the size in bytes that the request must fit.
	Budget int `json:"budget,omitempty"`
}

// HasRepair reports that r, or the entry that holds it, changes anything.
func (r Repair) HasRepair() bool { return len(r.Changes) > 0 || r.Budget > 0 }

// Change is one way to make a conversation plainer.
type Change string

// The changes. What is "new" or "unanswered" is what no reply has followed.
// "Media" are images, and files that are not text.
const (
	Alternate           Change = "alternate"
	NoControlCharacters Change = "no_control_characters"
	NoReasoning         Change = "no_reasoning"
	FilesAsText         Change = "files_as_text"
	NoOldMedia          Change = "no_old_media"
	NoNewMedia          Change = "no_new_media"
	NoMedia             Change = "no_media"
	CallsAsText         Change = "calls_as_text"
	NoNewResults        Change = "no_new_results"
	NoUnanswered        Change = "no_unanswered"
	NoLastTurn          Change = "no_last_turn"
	NoEarlierTurns      Change = "no_earlier_turns"
	NoSteps             Change = "no_steps"
	NoArguments         Change = "no_arguments"
	// NoRefusedTurn is in no entry: [TurnFailed.Refused] stands for it.
	NoRefusedTurn Change = "no_refused_turn"
)

var descriptions = map[Change]string{
	Alternate:           "roles made to alternate",
	NoControlCharacters: "control characters replaced",
	NoReasoning:         "reasoning left out",
	FilesAsText:         "text files written into their messages",
	NoOldMedia:          "earlier images and PDFs left out",
	NoNewMedia:          "the newest images and PDFs left out",
	NoMedia:             "images and PDFs left out",
	CallsAsText:         "calls written as text",
	NoNewResults:        "the newest results left out",
	NoUnanswered:        "unanswered messages left out",
	NoLastTurn:          "the last turn left out",
	NoEarlierTurns:      "earlier turns left out",
	NoSteps:             "this turn's steps only listed",
	NoArguments:         "listed calls shown without arguments",
	NoRefusedTurn:       "the refused turn left out",
}

// Describe says what r does, for a person.
func (r Repair) Describe() string {
	var parts []string
	for _, change := range r.Changes {
		parts = append(parts, cmp.Or(descriptions[change], string(change)))
	}
	if r.Budget > 0 {
		parts = append(parts, fmt.Sprintf("shortened to %d bytes", r.Budget))
	}
	return strings.Join(parts, ", ")
}
