// Package config reads legion.yaml into a [legion.Config].
package config

import (
	"context"
	"errors"
	"log/slog"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/delivery"
)

// ErrInvalid matches every error that is a mistake in the file or its variables.
var ErrInvalid = errors.New("invalid configuration")

var errUnfinished = errors.New("package config is not finished")

// Options are an app's Go parts, which the file can name.
type Options struct {
	Tools    []agent.Tool
	Agents   []*agent.Agent
	Channels []delivery.Channel
	Store    string
}

// File is a parsed legion.yaml.
type File struct{}

// Log is where and how to log.
type Log struct {
	File, Format string
	Level        slog.Level
	LevelSet     bool
}

// Server is how to serve the HTTP API.
type Server struct{ Listen, Token, ChatToken, CallerHeader string }

// Load parses a file.
func Load(path string, options Options) (*File, error) { return nil, errUnfinished }

// Default is as an empty file.
func Default(options Options) *File { return &File{} }

// Schema is the file's JSON Schema.
func Schema() []byte { return nil }

func (f *File) AgentNames() []string         { return nil }
func (f *File) Base() (legion.Config, error) { return legion.Config{}, errUnfinished }
func (f *File) Build(ctx context.Context, agents ...string) (legion.Config, error) {
	return legion.Config{}, errUnfinished
}
func (f *File) Close() error            { return nil }
func (f *File) RecoveryOff() bool       { return false }
func (f *File) Log() (Log, error)       { return Log{}, errUnfinished }
func (f *File) Server() (Server, error) { return Server{}, errUnfinished }
