package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/event"
	"github.com/legion-go/legion/test/support/exampletest"
	"github.com/legion-go/legion/test/support/pgtest"
)

// fate is what the world does to a return, and what must come of it.
type fate struct {
	claim  claim
	parcel *parcel
	// approves is what the person does who is asked. cancels has them cancel the return while it waits for its parcel.
	approves, cancels bool
	outcome           event.Outcome
	effects           []string
}

var (
	paid   = []string{"printed", "refunded"}
	undone = []string{"printed", "voided"}
	fates  = []fate{
		{claim: claim{Dollars: 30}, parcel: &parcel{}, outcome: event.Replied, effects: paid},
		{claim: claim{Dollars: 80}, parcel: &parcel{}, outcome: event.Replied, effects: paid},
		{claim: claim{Dollars: 300}, parcel: &parcel{}, approves: true, outcome: event.Replied, effects: paid},
		{claim: claim{Dollars: 30, Reason: "I have worn it."}, outcome: event.Replied},
		{claim: claim{Dollars: 30}, parcel: &parcel{Empty: true}, outcome: event.Failed, effects: undone},
		{claim: claim{Dollars: 300}, parcel: &parcel{}, outcome: event.Failed, effects: undone},
		{claim: claim{Dollars: 1500}, parcel: &parcel{}, approves: true, outcome: event.Failed, effects: undone},
		{claim: claim{Dollars: 30}, cancels: true, outcome: event.Cancelled, effects: undone},
	}
)

func TestSixtyOrdersUnderKillsHaveEachEffectOnce(t *testing.T) {
	const (
		orders       = 60
		ordersAtOnce = 15
		leastKills   = 8
	)
	t.Setenv("LEGION_TOKEN", token)
	t.Setenv("DATABASE_URL", pgtest.URL(t))
	dir := t.TempDir()
	s := &service{effects: make(chan int, 1000)}
	s.servers = exampletest.Serve(t, dir, 2, s.hear)

	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		var customers errgroup.Group
		customers.SetLimit(ordersAtOnce)
		for n := range orders {
			customers.Go(func() error { return s.takeThrough(ctx, fmt.Sprint("order-", n), fates[n%len(fates)]) })
		}
		done <- customers.Wait()
	}()
	kills, err := s.killUntil(done, rand.New(rand.NewPCG(1, 15)))
	if err != nil {
		t.Fatalf("%v\n%s", err, s.output())
	}
	t.Logf("%d kills", kills)
	if kills < leastKills {
		t.Errorf("only %d processes were killed", kills)
	}

	effects, err := readLedger(filepath.Join(dir, ledger))
	if err != nil {
		t.Fatal(err)
	}
	byOrder := map[string][]string{}
	for _, e := range effects {
		verb, _, _ := strings.Cut(e.What, " ")
		byOrder[e.Order] = append(byOrder[e.Order], verb)
	}
	for n := range orders {
		id := fmt.Sprint("order-", n)
		if got, want := byOrder[id], fates[n%len(fates)].effects; !slices.Equal(got, want) {
			t.Errorf("%s had the effects %q, want %q", id, got, want)
		}
	}
}

// token is this test's alone, so that no other test's server would take a request of its.
const token = "returns-operator"

// service is two processes of the example on one database.
type service struct {
	servers *exampletest.Servers
	// effects gets the number of a process each time that it has just had an effect, which Legion has not heard of yet.
	effects chan int

	mu    sync.Mutex
	lines []string
}

// hear takes a line that a process has printed.
func (s *service) hear(process int, line string) {
	s.mu.Lock()
	s.lines = append(s.lines, line)
	s.mu.Unlock()
	if strings.HasPrefix(line, "ledger: ") || strings.HasPrefix(line, "reviewer: ") {
		s.effects <- process
	}
}

func (s *service) output() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.lines, "\n")
}

// killUntil replaces a process after every few effects, most often the one that had the last.
func (s *service) killUntil(done <-chan error, dice *rand.Rand) (kills int, err error) {
	for {
		select {
		case err := <-done:
			return kills, err
		case n := <-s.effects:
			if dice.IntN(6) > 0 {
				continue
			}
			if dice.IntN(4) == 0 {
				n = 1 - n
			}
			s.servers.Replace(n)
			kills++
		}
	}
}

// takeThrough plays the customer, the warehouse and the operator for one order, until its workflow has ended.
func (s *service) takeThrough(ctx context.Context, id string, f fate) error {
	f.claim.Order = id
	input, _ := json.Marshal(f.claim) // It has only strings and numbers.
	start := map[string]string{"agent": "returns", "agent_id": id, "message": string(input)}
	if err := s.send(ctx, "POST", "/chat", start, nil); err != nil {
		return err
	}
	if f.parcel != nil {
		// This comes before the wait for some orders, and during it for others.
		if err := s.send(ctx, "POST", "/chat/"+id+"/signals/parcel%20arrived", f.parcel, nil); err != nil {
			return err
		}
	}
	for {
		var state legion.State
		if err := s.send(ctx, "GET", "/chat/"+id, nil, &state); err != nil {
			return err
		}
		if state.Outcome == f.outcome {
			return nil
		} else if state.Outcome != "" {
			return fmt.Errorf("%s has ended as %s, want %s", id, state.Outcome, f.outcome)
		}
		if err := s.operate(ctx, state, f); err != nil {
			return err
		}
		time.Sleep(pollPause)
	}
}

// pollPause is between two looks at an order. A stream of its events would end with each kill.
const pollPause = 200 * time.Millisecond

// operate does what an order needs of a person. Nobody settles a call in doubt: its reconciler must.
func (s *service) operate(ctx context.Context, state legion.State, f fate) error {
	path := "/chat/" + state.AgentID
	if state.Status == legion.Failed {
		// Five kills in a row with no step between them stop a run, in case it is their cause.
		return s.send(ctx, "POST", path+"/resume", nil, nil)
	}
	for _, request := range state.Pending {
		if request.Kind == agent.WaitApproval {
			return s.send(ctx, "POST", path+"/requests/"+request.ID, map[string]bool{"approved": f.approves}, nil)
		}
		if request.Kind == agent.WaitSignal && f.cancels {
			return s.send(ctx, "POST", path+"/cancel", nil, nil)
		}
	}
	return nil
}

// send makes a request of either process, again and again under one key until it has an answer. A conflict
// counts as one, since it says that an earlier try has had its effect.
func (s *service) send(ctx context.Context, method, path string, body, answer any) error {
	for {
		status, text, err := s.try(ctx, method, path, body)
		switch {
		case ctx.Err() != nil:
			return fmt.Errorf("%s %s: %w", method, path, ctx.Err())
		case err != nil, status == http.StatusServiceUnavailable:
			time.Sleep(pollPause)
		case status == http.StatusOK && answer != nil:
			return json.Unmarshal(text, answer)
		case status/100 == 2, status == http.StatusConflict:
			return nil
		default:
			return fmt.Errorf("%s %s: %d %s", method, path, status, text)
		}
	}
}

func (s *service) try(ctx context.Context, method, path string, body any) (status int, text []byte, err error) {
	var encoded []byte
	if body != nil {
		if encoded, err = json.Marshal(body); err != nil {
			return 0, nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, s.servers.URL()+path, bytes.NewReader(encoded))
	if err != nil {
		return 0, nil, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Idempotency-Key", "once")
	req.Header.Set("Prefer", "respond-async")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	text, err = io.ReadAll(resp.Body)
	return resp.StatusCode, text, err
}
