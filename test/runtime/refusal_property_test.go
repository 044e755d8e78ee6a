package runtime_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
)

// objection is one thing that a server holds against message i of a request.
type objection func(req agent.Request, i int) bool

func fromUser(m agent.Message) bool { return m.Role == agent.RoleUser || m.Role == agent.RoleSystem }

func holds(word string) objection {
	return func(req agent.Request, i int) bool {
		m := req.Messages[i]
		inFile := slices.ContainsFunc(m.Files, func(f agent.File) bool { return bytes.Contains(f.Data, []byte(word)) })
		return inFile || strings.Contains(fmt.Sprint(m.Content, m.ToolCalls), word)
	}
}

var objections = map[string]objection{
	"user after tool": func(req agent.Request, i int) bool {
		return i > 0 && fromUser(req.Messages[i]) && req.Messages[i-1].Role == agent.RoleTool
	},
	"user after user": func(req agent.Request, i int) bool {
		return i > 0 && fromUser(req.Messages[i]) && fromUser(req.Messages[i-1])
	},
	"a system message": func(req agent.Request, i int) bool { return req.Messages[i].Role == agent.RoleSystem },
	"an empty reply": func(req agent.Request, i int) bool {
		m := req.Messages[i]
		return m.Role == agent.RoleAssistant && m.Content == "" && len(m.ToolCalls) == 0
	},
	"any image": func(req agent.Request, i int) bool { return len(req.Messages[i].Images) > 0 },
	"any file":  func(req agent.Request, i int) bool { return len(req.Messages[i].Files) > 0 },
	"an image in a result": func(req agent.Request, i int) bool {
		return req.Messages[i].Role == agent.RoleTool && len(req.Messages[i].Images) > 0
	},
	"reasoning under other instructions": func(req agent.Request, i int) bool {
		opaque := req.Messages[i].Opaque
		return opaque != nil && !bytes.Contains(opaque, []byte(req.Instructions))
	},
	"a call without reasoning": func(req agent.Request, i int) bool {
		return len(req.Messages[i].ToolCalls) > 0 && req.Messages[i].Opaque == nil
	},
	"parallel calls": func(req agent.Request, i int) bool { return len(req.Messages[i].ToolCalls) > 1 },
	"a call of an undeclared tool": func(req agent.Request, i int) bool {
		return slices.ContainsFunc(req.Messages[i].ToolCalls, func(c agent.ToolCall) bool {
			return !slices.ContainsFunc(req.Tools, func(t agent.ToolSpec) bool { return t.Name == c.Name })
		})
	},
	"many messages":   func(_ agent.Request, i int) bool { return i > 12 },
	"a long message":  func(req agent.Request, i int) bool { return len(req.Messages[i].Content) > 2500 },
	"a long request":  func(req agent.Request, _ int) bool { return contentBytes(req) > 5000 },
	"a zero byte":     holds("\x00"),
	"a special token": holds("<|end|>"),
	"a banned word":   holds("banned"),
}

// saga is one generated conversation: what its user, model and tools say, and who serves it.
type saga struct {
	*world
	process *process
	// objections are those of today's server, with the class that it gives each.
	objections map[string]agent.ModelError

	dice
	// marker is set during a harmless turn, and is part of its message.
	marker string
	pings  int
}

type dice struct{ random *rand.Rand }

func seeded(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 9))} }

func (d dice) oneIn(n int) bool { return d.random.IntN(n) == 0 }

func (d dice) words() string {
	choices := []string{
		"", "hello", "hello", "\x00", "<|end|>", "banned", strings.Repeat("漢x", 300), strings.Repeat("long ", 1200),
	}
	return choices[d.random.IntN(len(choices))] + choices[d.random.IntN(3)]
}

func (d dice) media() (images []agent.Image, files []agent.File) {
	if d.oneIn(4) {
		images = []agent.Image{{MediaType: "image/png", Data: []byte("png")}}
	}
	if d.oneIn(6) {
		files = []agent.File{{MediaType: "application/pdf", Data: []byte(d.words())}}
	}
	return images, files
}

// Generate is the server, and the model behind it.
func (s *saga) Generate(_ context.Context, req agent.Request) (agent.Response, error) {
	paired(s, req.Messages)
	for _, name := range slices.Sorted(maps.Keys(s.objections)) {
		for i := range req.Messages {
			if objections[name](req, i) {
				return agent.Response{}, new(s.objections[name])
			}
		}
	}
	reply := agent.Response{Opaque: fmt.Appendf(nil, "%q", req.Instructions)}
	_, sinceMarker, harmless := strings.Cut(textOf(req), s.marker)
	switch {
	case isSummary(req):
		return agent.Response{Text: s.words(), Truncated: s.oneIn(5)}, nil
	case s.marker != "" && harmless && !strings.Contains(sinceMarker, "ping"):
		// Like a real model, this one calls again if it cannot see that it has called.
		reply.ToolCalls = []agent.ToolCall{{Name: "ping", Arguments: "{}"}}
	case s.marker != "":
		reply.Text = "fine"
	case s.oneIn(12):
		return agent.Response{}, &agent.ModelError{Err: errors.New("401")}
	default:
		reply.Text, reply.Truncated = s.words(), s.oneIn(10)
		for s.oneIn(2) {
			name := []string{"work", "work", "hang", "old", "made_up"}[s.random.IntN(5)]
			arguments := fmt.Sprintf(`{"note":"%s","seed":%d}`, s.words(), s.random.Uint32())
			reply.ToolCalls = append(reply.ToolCalls, agent.ToolCall{Name: name, Arguments: arguments})
		}
	}
	return reply, nil
}

// anyResult is a tool. Calls run in parallel, so each has a seed of its own.
func anyResult(_ context.Context, arguments json.RawMessage) (agent.Output, error) {
	var args struct{ Seed uint64 }
	if err := json.Unmarshal(arguments, &args); err != nil {
		return agent.Output{}, err
	}
	s := seeded(args.Seed)
	if s.oneIn(5) {
		return agent.Output{}, errors.New(s.words())
	}
	images, files := s.media()
	return agent.Output{Value: must(json.Marshal(s.words())), Images: images, Files: files}, nil
}

// named gives the server another name, as a change of model does.
type named struct {
	*saga
	name string
}

func (n named) Identity() (provider, model string) { return "test", n.name }

// deploy starts a process with a new definition, against a new server.
func (s *saga) deploy() {
	if s.process != nil {
		is(s, s.process.Close(), nil)
	}
	s.objections = map[string]agent.ModelError{}
	names := slices.Sorted(maps.Keys(objections))
	for range s.random.IntN(5) {
		name := names[s.random.IntN(len(names))]
		// A hint is right, wrong or missing.
		s.objections[name] = agent.ModelError{
			Err:      errors.New(name),
			Refused:  true,
			TooLong:  s.oneIn(3),
			BadImage: s.oneIn(5),
			Filtered: name == "a banned word" && !s.oneIn(4),
		}
	}
	a := testAgent(named{s, fmt.Sprint(s.random.IntN(2))}, agent.Tool{Name: "work", Run: anyResult},
		agent.Tool{Name: "hang", Run: func(ctx context.Context, _ json.RawMessage) (agent.Output, error) {
			<-ctx.Done()
			return agent.Output{}, ctx.Err()
		}},
		newProbe("ping", func(context.Context, int) (string, error) {
			s.pings++
			return "ok", nil
		}).Tool)
	a.Instructions = fmt.Sprint("version ", s.random.IntN(3))
	if s.oneIn(2) {
		a.Tools = append(a.Tools, agent.Tool{Name: "old", Run: anyResult})
	}
	if s.oneIn(3) {
		a.ContextTokens = 1500
	}
	s.process = s.start(a)
}

// anyTurn sends a message that may be refused, fail or hang, and cancels the turn if it hangs.
func (s *saga) anyTurn() {
	images, files := s.media()
	s.cast(s.process, "say "+s.words(), legion.Images(images...), legion.Files(files...))
	if s.show(s.process, "a").Status == legion.Running {
		is(s, s.process.Cancel(s.ctx, "a"), nil)
		s.pass(0)
	}
}

func (s *saga) harmlessTurn(number int) {
	s.marker, s.pings = fmt.Sprintf("Question %d: when do you open?", number), 0
	before := s.show(s.process, "a").Seq
	reply, err := s.call(s.process, s.marker)
	if err != nil || reply.Text != "fine" || s.pings != 1 {
		for _, e := range must(s.process.Journal(s.ctx, "a", 0, 1000)) {
			s.Logf("%d %s %.300s", e.Seq, e.Type, e.Data)
		}
		s.Fatalf("against %q: %q, %v, after %d calls",
			slices.Collect(maps.Keys(s.objections)), reply.Text, err, s.pings)
	}
	const mostEntries = 50
	if entries := s.show(s.process, "a").Seq - before; entries > mostEntries {
		s.Errorf("against %q: the turn took %d entries", slices.Collect(maps.Keys(s.objections)), entries)
	}
	s.marker = ""
}

var sagas = flag.Uint64("sagas", 60, "how many generated conversations to try")

func TestWhateverTheHistoryAndTheServerAHarmlessMessageIsAnswered(t *testing.T) {
	for seed := range *sagas {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inWorld(t, func(w *world) {
				s := &saga{world: w, dice: seeded(seed)}
				s.deploy()
				s.anyTurn()
				for round := range 4 {
					for range s.random.IntN(5) {
						s.anyTurn()
					}
					if s.oneIn(2) {
						s.deploy()
					}
					s.harmlessTurn(round)
				}
			})
		})
	}
}
