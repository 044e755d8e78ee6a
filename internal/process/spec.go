package process

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/legion-go/legion/internal/redact"
)

// Spec says what to run.
type Spec struct {
	Args []string
	Dir  string
	// Env is added to the inherited environment.
	Env map[string]string
	// Withhold names variables, beyond Legion's own secrets, that are not inherited.
	Withhold []string
}

var ownSecrets = []string{
	"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GEMINI_API_KEY",
	"LEGION_STORE", "LEGION_TOKEN", "LEGION_CHAT_TOKEN",
	"OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS", "OTEL_EXPORTER_OTLP_METRICS_HEADERS", "OTEL_EXPORTER_OTLP_LOGS_HEADERS",
}

// Checked returns a copy of s that shares nothing with it, or what is wrong with it.
func (s Spec) Checked() (Spec, error) {
	if len(s.Args) == 0 || s.Args[0] == "" {
		return Spec{}, errors.New("the command is empty: give the program, then its arguments")
	}
	for name, value := range s.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			name, _, _ = strings.Cut(name, "=")
			return Spec{}, fmt.Errorf("environment variable %q needs a name without '=' and a value without NUL", name)
		}
	}
	return Spec{slices.Clone(s.Args), s.Dir, maps.Clone(s.Env), slices.Clone(s.Withhold)}, nil
}

// Secrets are the values of Env and of the variables that are not inherited.
func (s Spec) Secrets() redact.Secrets {
	values := slices.Collect(maps.Values(s.Env))
	for _, name := range s.withheld() {
		values = append(values, os.Getenv(name))
	}
	return redact.New(values)
}

func (s Spec) withheld() []string { return slices.Concat(ownSecrets, s.Withhold) }

func (s Spec) command(variables []string) *exec.Cmd {
	cmd := exec.Command(s.Args[0], s.Args[1:]...)
	cmd.Dir = s.Dir
	withheld := s.withheld()
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		// Windows ignores the case of names.
		return slices.ContainsFunc(withheld, func(w string) bool { return strings.EqualFold(w, name) })
	})
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Env = append(cmd.Env, variables...)
	return cmd
}
