package config_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/store/memory"
)

func TestAnAdaptersMistakeNamesTheFilesKeys(t *testing.T) {
	for keys, want := range map[string][]string{
		"'openai:gpt-4o', reasoning_effort: low": {"this model takes no reasoning_effort: remove it"},
		"'openai:m', temperature: 3, extra_body: {tools: []}": {
			`extra_body field "tools" cannot be set: Legion writes it`,
			"temperature must be from 0 to 2",
		},
		"'responses:m', max_tokens: 1, extra_body: {seed: 1}": {
			"max_tokens must be at least 16",
			`the Responses API has no extra_body field "seed": remove it, ` +
				"or choose Chat Completions with api: openai-chat",
		},
		"'anthropic:claude-opus-5-5', thinking: 2000": {
			"this model takes no thinking budget: remove it, and set reasoning_effort to say how hard it should think",
		},
		"'anthropic:claude-haiku-4-5', thinking: adaptive": {
			"this model has no adaptive thinking: give it a thinking budget",
		},
		"'gemini:m', reasoning_effort: low, thinking: 2000": {"give reasoning_effort or thinking budget, not both"},
		"'gemini:gemini-2.5-pro', reasoning_effort: low": {
			"this model takes no reasoning_effort: remove it, or give a thinking budget",
		},
		// A value is shown as it was written, even if it holds the name of an option.
		"'anthropic:claude-opus-5-5', reasoning_effort: MaxEffort": {
			`reasoning_effort "MaxEffort" is not one of ["low" "medium" "high" "xhigh" "max"]`,
		},
	} {
		t.Run(keys, func(t *testing.T) {
			err := loadError(t, "providers: {responses: {api: openai-responses}}\nagents: {a: {model: "+keys+"}}")
			var lines []string
			for _, cause := range want {
				lines = append(lines, "2: agents.a.model: "+cause)
			}
			wantMistakes(t, err, lines...)
			if !strings.HasSuffix(err.Error(), want[len(want)-1]) {
				t.Errorf("the message goes on: %v", err)
			}
		})
	}
}

func TestADurationThatIsTooShortIsReportedAtItsKey(t *testing.T) {
	wantMistakes(t, loadError(t, `shutdown_grace: 1ms
idle_timeout: 999us
agents: {a: {model: 'openai:m', model_timeout: 30ns}}
tools: {t: {command: [x], retry: {backoff: 0.5ms}}}
`),
		`2: idle_timeout: "999us" must be at least 1ms`,
		`3: agents.a.model_timeout: "30ns" must be at least 1ms`,
		`4: tools.t.retry.backoff: "0.5ms" must be at least 1ms`)
}

// The file checks these bounds itself, so that it can give a line. They must stay the runtime's.
func TestTheFileAndTheRuntimeAgreeOnBounds(t *testing.T) {
	cases := map[string]legion.Config{}
	for _, lease := range []time.Duration{time.Second - time.Millisecond, time.Second} {
		cases["lease: "+lease.String()] = legion.Config{Lease: lease}
	}
	for _, n := range []int{1000, 1001} {
		cases[fmt.Sprintf("limits: {id_length: %d}", n)] = legion.Config{Limits: legion.Limits{IDLength: n}}
		cases[fmt.Sprintf("limits: {json_depth: %d}", n)] = legion.Config{Limits: legion.Limits{JSONDepth: n}}
	}
	for _, n := range []int{999_999, 1_000_000} {
		cases[fmt.Sprintf("limits: {memory_bytes: %d}", n)] = legion.Config{Limits: legion.Limits{MemoryBytes: n}}
	}
	for source, inGo := range cases {
		inGo.Store = memory.New()
		fileErr := loadError(t, source)
		runtimeErr := inGo.Validate()
		if (fileErr == nil) != (runtimeErr == nil) {
			t.Errorf("%s: the file gives %v, but the runtime gives %v", source, fileErr, runtimeErr)
		}
	}
}
