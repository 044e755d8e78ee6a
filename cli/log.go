package cli

import (
	"context"
	"io"
	"log/slog"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/cli/internal/screen"
	"github.com/legion-go/legion/internal/step"
)

// verbosity is how much a command logs on stderr when the configuration sets no level.
type verbosity int

const (
	// quiet logs warnings and errors, but for those that the command reports itself.
	quiet verbosity = iota
	// verbose also logs what recovery does.
	verbose
)

// addLogger gives config the configured logger, unless the app gave it one. A command calls it once.
func (c *command) addLogger(config *legion.Config, v verbosity) (err error) {
	if config.Logger == nil {
		config.Logger, err = c.newLogger(v)
	}
	if err == nil {
		c.logger.Store(config.Logger)
	}
	return err
}

// earlyLogger is for what starts before the configuration has said where to log.
// It writes warnings to stderr until addLogger, and from then on to that logger.
func (c *command) earlyLogger() *slog.Logger {
	c.logger.Store(slog.New(slog.NewTextHandler(c.err, &slog.HandlerOptions{Level: slog.LevelWarn})))
	return slog.New(currentHandler(func() slog.Handler { return c.logger.Load().Handler() }))
}

// currentHandler passes each record to whichever handler the function returns at that time.
type currentHandler func() slog.Handler

func (f currentHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return f().Enabled(ctx, level)
}
func (f currentHandler) Handle(ctx context.Context, r slog.Record) error { return f().Handle(ctx, r) }

func (f currentHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return currentHandler(func() slog.Handler { return f().WithAttrs(attrs) })
}

func (f currentHandler) WithGroup(name string) slog.Handler {
	return currentHandler(func() slog.Handler { return f().WithGroup(name) })
}

func (c *command) newLogger(v verbosity) (*slog.Logger, error) {
	settings, err := c.source.Log()
	if err != nil {
		return nil, err
	}
	var stderr io.Writer = c.err
	if c.stderrIsJournald() {
		stderr = journaldWriter{stderr}
	}
	w := &fallbackWriter{log: stderr, fallback: io.Discard}
	if settings.File != "" {
		if w.log, err = c.openLog(settings.File); err != nil {
			return nil, usagef("log.file: %w: choose a path where this user can write", err)
		}
		w.fallback = stderr
		v = verbose
	}
	options := &slog.HandlerOptions{Level: slog.LevelInfo, ReplaceAttr: c.putAppNameInCause}
	if settings.LevelSet {
		options.Level = settings.Level
	} else if v == quiet {
		options.Level = slog.LevelWarn
	}
	w.newHandler = func(to io.Writer) slog.Handler {
		if settings.Format == "json" {
			return slog.NewJSONHandler(escapingWriter{to}, options)
		}
		return slog.NewTextHandler(to, options)
	}
	handler := w.newHandler(w)
	if v == quiet {
		handler = withoutOutcomes{handler}
	}
	return slog.New(handler), nil
}

func (c *command) putAppNameInCause(_ []string, a slog.Attr) slog.Attr {
	if a.Key == "cause" {
		a.Value = slog.StringValue(c.withAppName(a.Value.String()))
	}
	return a
}

// escapingWriter makes lines of JSON safe to show.
type escapingWriter struct{ w io.Writer }

func (e escapingWriter) Write(p []byte) (int, error) {
	_, err := e.w.Write(screen.Escape(p))
	return len(p), err
}

// withoutOutcomes drops the records that say what a one-shot command goes on to print.
type withoutOutcomes struct{ slog.Handler }

func (h withoutOutcomes) Handle(ctx context.Context, r slog.Record) error {
	switch r.Message {
	case step.WarnTurnFailed, step.WarnRunDeferred, step.WarnCallInDoubt, step.WarnReplyCutOff, step.WarnWorkflowHeld:
		return nil
	}
	return h.Handler.Handle(ctx, r)
}

func (h withoutOutcomes) WithAttrs(attrs []slog.Attr) slog.Handler {
	return withoutOutcomes{h.Handler.WithAttrs(attrs)}
}

func (h withoutOutcomes) WithGroup(name string) slog.Handler {
	return withoutOutcomes{h.Handler.WithGroup(name)}
}
