package event

import (
	"cmp"
	"fmt"
	"strings"
)

// Repair is how a request differs from the stored conversation, because a provider refused it as it stood.
type Repair struct {
	// Changes lists what was changed or left out.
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
	// Alternate joins messages so that the user and the model strictly take turns.
	Alternate Change = "alternate"
	// NoControlCharacters replaces control characters.
	NoControlCharacters Change = "no_control_characters"
	// NoReasoning leaves out the opaque data of the model's replies.
	NoReasoning Change = "no_reasoning"
	// FilesAsText writes text files into their messages.
	FilesAsText Change = "files_as_text"
	// NoOldMedia leaves out the media that a reply has followed.
	NoOldMedia Change = "no_old_media"
	// NoNewMedia leaves out the new media.
	NoNewMedia Change = "no_new_media"
	// NoMedia leaves out all media.
	NoMedia Change = "no_media"
	// CallsAsText writes calls and their results as ordinary text.
	CallsAsText Change = "calls_as_text"
	// NoNewResults leaves out the new results of calls.
	NoNewResults Change = "no_new_results"
	// NoUnanswered leaves out the unanswered messages of earlier turns.
	NoUnanswered Change = "no_unanswered"
	// NoLastTurn leaves out the last earlier turn that had a reply, and any between it and the open turn.
	NoLastTurn Change = "no_last_turn"
	// NoEarlierTurns leaves out all turns but the open one.
	NoEarlierTurns Change = "no_earlier_turns"
	// NoSteps leaves out all of the open turn but its first message.
	NoSteps Change = "no_steps"
	// NoArguments leaves the arguments out of the lists of calls that stand for what was left out.
	NoArguments Change = "no_arguments"
	// NoRefusedTurn leaves out a turn that was refused. It is in no event: [TurnFailed.Refused] stands for it.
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
