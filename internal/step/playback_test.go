package step

import (
	"context"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/google/uuid"

	"github.com/legion-go/legion/agent"
)

// seededSandbox opens the scripts that a random run does.
type seededSandbox struct{ stubSandbox }

func (seededSandbox) Open(snippet agent.Snippet) agent.Script {
	return &seededScript{randomScript: randomScript{rand: rand.New(rand.NewPCG(snippet.Seed, 0))}}
}

type seededScript struct {
	randomScript
	hasBegun bool
}

func (s *seededScript) Advance(_ context.Context, results []agent.Settlement) (agent.Progress, error) {
	isNew := !s.hasBegun
	s.hasBegun = true
	return s.advance(isNew, len(results)), nil
}

func (*seededScript) Close() {}

// requestPlace is the entry that a model's reply has if nothing comes between it and its request.
type requestPlace struct {
	agent uuid.UUID
	seq   int64
}

func TestAPlaybackUnderTheSameDefinitionFindsNoDifferenceAndAsksWhatTheRunDid(t *testing.T) {
	var requests, snippets, workflows int
	for seed := range max(*seedCount, mostSeeds) {
		if seed >= max(*seedCount, leastSeeds) && min(requests, snippets, workflows) > 0 {
			break
		}
		r := newRandomRun(t, *firstSeed+seed)
		asked := map[requestPlace]*Generate{}
		// A load forgets the repairs in the entries that it skips, and how the arguments of ended calls were mended.
		hasLoaded := false
		r.afterLoad = func() { hasLoaded = true }
		r.afterCommit = func(plan Plan) {
			for _, effect := range plan.Effects {
				if g, ok := effect.(*Generate); ok && !hasLoaded {
					asked[requestPlace{g.Agent, g.Seq + 1}] = g
				}
			}
		}
		r.play(inputsPerSeed)

		r.isBroken = false
		r.def.find("coder").Code.Sandbox = seededSandbox{}
		for _, stored := range r.stored {
			playback, err := Play(r.def.find(stored.Head.Name), *stored)
			if err != nil || len(playback.Differences)+len(playback.Changes) > 0 {
				t.Fatalf("seed %d: %v, %+v, %q", *firstSeed+seed, err, playback.Differences, playback.Changes)
			}
			for _, recorded := range playback.Workflows {
				workflows++
				script, results := recorded.Open()
				progress, _ := script.Advance(t.Context(), results)
				script.Close()
				if d := recorded.Compare(progress); d != nil {
					t.Fatalf("seed %d: %+v", *firstSeed+seed, d)
				}
			}
			for _, snippet := range playback.Snippets {
				snippets++
				if d := differenceOf(t, snippet.Trial()); d != nil {
					t.Fatalf("seed %d: %+v", *firstSeed+seed, d)
				}
			}
			for _, recorded := range playback.Steps {
				was := asked[requestPlace{stored.Head.UID, recorded.Seq}]
				if was == nil || was.Model.isFallback || recorded.Model() == nil {
					continue
				}
				requests++
				now := recorded.Run().Plan().Effects[0].(*Generate)
				if !reflect.DeepEqual(now.Request, was.Request) {
					t.Fatalf("seed %d, entry %d:\n%+v\nwant\n%+v",
						*firstSeed+seed, recorded.Seq, now.Request.Messages, was.Request.Messages)
				}
			}
		}
	}
	if requests == 0 || snippets == 0 || workflows == 0 {
		t.Errorf("only %d requests, %d snippets and %d workflows were compared", requests, snippets, workflows)
	}
}

func differenceOf(t *testing.T, trial *SnippetTrial) *Difference {
	if trial == nil {
		return nil
	}
	script, _ := trial.Next()
	for results := []agent.Settlement{}; results != nil; {
		progress, _ := script.Advance(t.Context(), results)
		results = trial.Answer(progress)
	}
	return trial.Difference()
}

func TestValuesAreTheSameHoweverTheyAreSpelled(t *testing.T) {
	for _, test := range []struct {
		a, b   string
		isSame bool
	}{
		{`{"a":1,"b":[1.50,"é"]}`, `{ "b": [15e-1, "\u00e9"], "a": 1.0 }`, true},
		{`100000000000000000000`, `1e20`, true},
		{`9007199254740993`, `9007199254740992`, false},
		{`0.10000000000000000001`, `0.1`, false},
		{`[1,2]`, `[2,1]`, false},
		{`{"a":"1"}`, `{"a":1}`, false},
	} {
		if isSame := canonicalJSON([]byte(test.a)) == canonicalJSON([]byte(test.b)); isSame != test.isSame {
			t.Errorf("%s and %s are the same: %t", test.a, test.b, isSame)
		}
	}
}
