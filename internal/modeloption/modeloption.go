// Package modeloption has the error for a mistake in the options of a model adapter. The error
// keeps the options that it names apart from its other words, so that package config
// can call each by its key in legion.yaml.
package modeloption

import (
	"fmt"
	"slices"
)

// Name is what a message calls an option, for someone who sets it in Go.
type Name string

// The options that messages name and that legion.yaml can set.
const (
	MaxTokens        Name = "MaxTokens"
	Temperature      Name = "Temperature"
	BodyField        Name = "body field"
	ThinkingBudget   Name = "ThinkingBudget"
	AdaptiveThinking Name = "AdaptiveThinking"
	Effort           Name = "Effort"
	ReasoningEffort  Name = "ReasoningEffort"
	ThinkingLevel    Name = "ThinkingLevel"
	ChatCompletions  Name = "api: openai-chat (in Go, the option ChatCompletions)"
)

// Error is a mistake in a model's options.
type Error struct {
	format string
	args   []any
}

// Errorf returns an [*Error]. Each option in the message is an argument of type [Name], as in
//
//	Errorf("%s must be from 0 to 2", Temperature)
func Errorf(format string, args ...any) error { return &Error{format: format, args: args} }

func (e *Error) Error() string { return e.WithNames(nil) }

// WithNames returns the message, with other words for the options that are in names.
func (e *Error) WithNames(names map[Name]string) string {
	args := slices.Clone(e.args)
	for i, arg := range args {
		if option, isOption := arg.(Name); isOption && names[option] != "" {
			args[i] = names[option]
		}
	}
	return fmt.Sprintf(e.format, args...)
}
