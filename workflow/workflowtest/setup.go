package workflowtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/internal/program"
	"github.com/legion-go/legion/internal/step"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/workflow"
)

// limits are the defaults of legion.Limits.
var limits = step.Limits{
	ResultBytes:        16 << 20,
	JSONDepth:          200,
	SubAgentDepth:      5,
	TurnSubAgents:      1000,
	SnippetResultBytes: 250_000_000,
}

var defaultStart = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// newDriver returns a driver whose run has been given its input, and has planned nothing yet.
func newDriver(t testing.TB, w workflow.Definition, input json.RawMessage, options Options) (*driver, error) {
	def, err := compile(w, options)
	if err != nil {
		return nil, err
	}
	id := cmp.Or(options.ID, "test")
	// Idempotency keys and the jitter of retries derive from the UID, so they are the same each time that a test runs.
	uid := uuid.NewSHA1(uuid.Nil, slices.Concat([]byte(id+" "), input))
	root := &store.Agent{Head: store.Head{UID: uid, ID: id, Name: def.Name}}
	d := &driver{
		t:       t,
		def:     def,
		run:     step.New(def, uid, id),
		now:     cmp.Or(options.Now, defaultStart).Truncate(time.Millisecond).UTC(),
		stored:  []*store.Agent{root},
		byUID:   map[uuid.UUID]*store.Agent{uid: root},
		scripts: map[step.Key]script{},
	}
	d.run.SetIdentity(store.Identity(options.Identity))
	d.run.Tick(d.now)
	d.run.Start(event.Message{Content: string(input), Metadata: options.Metadata})
	return d, nil
}

func compile(w workflow.Definition, options Options) (*step.Definition, error) {
	// A scripted model has no name. It is free, so that its agent can keep its limit on cost.
	setting := step.Setting{Limits: limits, Prices: map[string]agent.Price{"": {}}}
	agents := slices.Clone(options.Agents)
	isListed := map[*program.Program]bool{}
	for _, each := range append([]workflow.Definition{w}, options.Workflows...) {
		if each == nil || each.Program() == nil {
			return nil, errors.New("a workflow is nil")
		}
		if isListed[each.Program()] {
			continue
		}
		isListed[each.Program()] = true
		p := withoutAgents(*each.Program(), options.Agents)
		agents = append(agents, p.Agents...)
		setting.Workflows = append(setting.Workflows, p)
		setting.Channels = append(setting.Channels, p.DeliverTo)
	}
	// Nothing is delivered, so any channel will do.
	setting.Channels = append(setting.Channels, channelsOf(agents)...)
	catalog, err := step.Compile(options.Agents, setting)
	if err != nil {
		return nil, inOwnWords(err.Error())
	}
	return catalog.Lookup(w.Program().Name), nil
}

// withoutAgents returns p without those of its own agents that the test has others for, by name.
func withoutAgents(p program.Program, replacements []*agent.Agent) *program.Program {
	p.Agents = slices.DeleteFunc(slices.Clone(p.Agents), func(own *agent.Agent) bool {
		return own != nil && slices.ContainsFunc(replacements, func(a *agent.Agent) bool {
			return a != nil && a.Name == own.Name
		})
	})
	return &p
}

// channelsOf lists the channels that agents and their sub-agents deliver to.
func channelsOf(agents []*agent.Agent) (channels []string) {
	seen := map[*agent.Agent]bool{}
	for queue := slices.Clone(agents); len(queue) > 0; queue = queue[1:] {
		if a := queue[0]; a != nil && !seen[a] {
			seen[a] = true
			channels = append(channels, a.DeliverTo)
			queue = append(queue, a.Agents...)
		}
	}
	return channels
}

// inOwnWords returns a message of the runtime as an error, with the remedy that a test has.
func inOwnWords(message string) error {
	return errors.New(strings.ReplaceAll(message, "legion.Config.", "workflowtest.Options."))
}
