package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/internal/tracecontext"
	"github.com/legion-go/legion/store"
	"github.com/legion-go/legion/store/memory"
)

type runFlags struct {
	id, key             string
	meta, images, files []string
	first               bool
	identity            identityFlags
}

func (p *program) runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run AGENT MESSAGE",
		Short: "Run one turn and print the reply, or run a workflow",
		Long: "Run one turn and print the reply. A MESSAGE of - is read from stdin.\n\n" +
			"If AGENT is a workflow, MESSAGE is its input as JSON, and its result is printed. It runs once\n" +
			"for each --id: the same command again carries on with that run, or prints how it ended.",
		Example: "  " + p.Name + ` run support "Where is order 1017?"` + "\n" +
			"  " + p.Name + ` run support - --id customer-42 < message.txt`,
		Args:              takes("AGENT", "MESSAGE"),
		SuggestFor:        []string{"chat", "send"},
		ValidArgsFunction: p.completeAgent(),
	}
	cmd.Flags().StringVar(&f.id, "id", "",
		"the `ID` of the conversation or workflow to start or continue (default: a new one)")
	cmd.Flags().BoolVar(&f.first, "first", false, "refuse if the conversation of --id exists")
	cmd.Flags().StringVar(&f.key, "key", "", "an idempotency `KEY`: the same command again starts no second turn")
	cmd.Flags().StringArrayVar(&f.meta, "meta", nil,
		"`NAME=VALUE` for the turn's tools, hidden from the model (repeatable)")
	cmd.Flags().StringArrayVar(&f.images, "image", nil, "attach a picture `FILE` (repeatable)")
	cmd.Flags().StringArrayVar(&f.files, "file", nil, "attach a PDF or text `FILE` (repeatable)")
	f.identity.add(cmd, "of the conversation")
	return p.withAction(cmd, func(c *command, args []string) error { return c.run(args[0], args[1], f) })
}

func (c *command) run(name, content string, f runFlags) error {
	if err := c.loadAgents(); err != nil {
		return err
	}
	if !c.defines(name) {
		return problemf(exitUndefined, "this program does not define an agent named %.70q%s\n%s\n%s",
			name, suggest(name, c.definedNames()), c.knownAgents(), pointToPackage)
	}
	config, err := c.source.Build(c.ctx, name)
	if err != nil {
		return err
	}
	m, err := c.readMessage(config, name, content, f)
	if err != nil {
		return err
	}
	d, err := c.newDriver(config)
	if err != nil {
		return err
	}
	receipt, err := m.cast(tracecontext.FromEnvironment(c.ctx), d.rt)
	if err != nil {
		return err
	}
	d.follow(receipt.AgentID, c.definesWorkflow(name))
	if d.isWorkflow && receipt.Duplicate {
		d.hint("%s was started before, so this only follows it.", d.id)
		root, _ := d.rt.Lookup(c.ctx, d.id) // It is only for a hint.
		d.tellOfOwner(root)
	}
	return d.finish(d.rt.Wait(d.waitCtx, receipt.AgentID, receipt.Turn))
}

// message is what run sends.
type message struct {
	agent, content string
	// id is nil for a new conversation.
	id      *string
	options []legion.MessageOption
}

func (m message) cast(ctx context.Context, rt *legion.Runtime, more ...legion.MessageOption) (legion.Receipt, error) {
	handle := rt.NewAgent(m.agent)
	if m.id != nil {
		handle = rt.Agent(m.agent, *m.id)
	}
	return handle.Cast(ctx, m.content, append(more, m.options...)...)
}

// readMessage reads the message, and checks it by sending it to a runtime that
// stores nothing. So no database is created for a message that would be refused.
func (c *command) readMessage(config legion.Config, name, content string, f runFlags) (message, error) {
	config.Store = memory.New()
	config.Recovery = nil
	config.OnDemand = true
	config.Telemetry.TracerProvider = noop.NewTracerProvider() // The check exports no span.
	rt, err := legion.Start(c.ctx, config)
	if err != nil {
		return message{}, err
	}
	defer rt.Close()
	m := message{agent: name}
	if c.cmd.Flags().Changed("id") {
		m.id = &f.id
	}
	if m.options, err = f.options(rt.Limits().MessageBytes); err != nil {
		return m, err
	}
	read := c.argumentOrStdin
	if c.definesWorkflow(name) {
		read = c.textOrStdin
	}
	if m.content, err = read(content, rt.Limits().MessageBytes); err != nil {
		return m, err
	}
	trial := m
	if given, _, isStored := strings.Cut(f.id, "~"); isStored && f.identity.who.IsZero() {
		// Such an id must exist already, which it does not in this runtime.
		trial.id = &given
	}
	_, err = trial.cast(c.ctx, rt, legion.Via(discardingPoster{}))
	return m, c.explainInput(err, name, content)
}

// discardingPoster accepts messages and stores none.
type discardingPoster struct{}

func (discardingPoster) Post(_ context.Context, posts []store.Post) ([]store.Posted, error) {
	return make([]store.Posted, len(posts)), nil
}

func (f runFlags) options(limit int) ([]legion.MessageOption, error) {
	metadata := map[string]string{}
	for _, pair := range f.meta {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, usagef("--meta %.60q is not NAME=VALUE", pair)
		}
		metadata[name] = value
	}
	images, imageErr := attachAll("--image", f.images, limit, attachImage)
	files, fileErr := attachAll("--file", f.files, limit, attachFile)
	options := []legion.MessageOption{legion.Key(f.key), legion.Metadata(metadata)}
	options = append(options, legion.For(f.identity.who), legion.Labels(f.identity.labels))
	if f.first {
		options = append(options, legion.First())
	}
	return slices.Concat(options, images, files), cmp.Or(imageErr, fileErr)
}
