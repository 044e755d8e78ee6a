package config_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/agent/agenttest"
	"github.com/legion-go/legion/config"
	"github.com/legion-go/legion/delivery"
)

func goParts() config.Options {
	send := func(context.Context, delivery.Message) error { return nil }
	inner := &agent.Agent{Name: "inner", Model: agenttest.Say("hi"), DeliverTo: "pager"}
	return config.Options{
		Tools:    []agent.Tool{agent.Func("find", "", func(context.Context, struct{}) (int, error) { return 1, nil })},
		Agents:   []*agent.Agent{{Name: "native", Model: agenttest.Say("hi"), Agents: []*agent.Agent{inner}}},
		Channels: []delivery.Channel{{Name: "mail", Send: send}, {Name: "spare", Send: send}},
	}
}

func TestTheFileNamesGoParts(t *testing.T) {
	options := goParts()
	file := load(t, local+`agents: {a: {model: "local:m", tools: [find], agents: [native, a], deliver_to: mail}}
channels: {pager: {webhook: "http://127.0.0.1:1"}}`, options)
	if got := file.AgentNames(); !slices.Equal(got, []string{"a", "native"}) {
		t.Errorf("the names are %q", got)
	}
	for _, c := range []struct{ agents, channels []string }{
		{nil, []string{"mail", "pager", "spare"}},
		{[]string{"a"}, []string{"mail", "pager"}},
		{[]string{"native"}, []string{"pager"}},
	} {
		built, err := file.Build(t.Context(), c.agents...)
		must(t, err)
		if !slices.EqualFunc(built.Channels, c.channels, func(got delivery.Channel, want string) bool {
			return got.Name == want
		}) {
			t.Errorf("%q has the channels %v", c.agents, built.Channels)
		}
	}
	built, err := file.Build(t.Context())
	must(t, err)
	a := agentNamed(built, "a")
	if agentNamed(built, "native") != options.Agents[0] ||
		!slices.Equal(a.Agents, []*agent.Agent{options.Agents[0], a}) || a.Tools[0].Name != "find" {
		t.Errorf("got %+v", a)
	}
	_, err = file.Build(t.Context(), "nativ")
	if !errors.Is(err, legion.ErrUndefined) || err.Error() != `unknown agent "nativ": did you mean "native"?` {
		t.Errorf("got %v", err)
	}
}

func TestMistakesInGoParts(t *testing.T) {
	options := goParts()
	options.Tools = append(options.Tools, options.Tools...)
	_, err := config.Load(write(t, "agents:\n  native: {model: 'openai:m'}\ntools:\n  find: {command: [x]}"), options)
	wantMistakes(t, err, `the program has two tools named "find"`,
		"2: agents.native: the program has a Go agent of the same name",
		"4: tools.find: the program has a Go tool of the same name")

	file := load(t, local+"agents:\n  a: {model: 'local:m', tools: [idle]}",
		config.Options{Tools: []agent.Tool{{Name: "idle"}}})
	_, err = file.Build(t.Context())
	wantMistakes(t, err, `3: agents.a: tool "idle": it has no function to run`)
}
