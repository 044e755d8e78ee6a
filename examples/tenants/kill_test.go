package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/test/support/pgtest"
)

// crowded has six places in two processes, all of which acme may fill.
const crowded = `
recovery: {max_attempts: 100}
limits: {running_turns: 3}
server: {jwt: {secret: "${JWT_SECRET}", tenant_claim: org}}
tenants:
  own:
    zeta: {running_turns: 2, spend: {usd: 0.025}}
`

const (
	acmesTurns  = 300
	zetasTurns  = 30
	zetasPlaces = 2
	// zetasCalls is how many model calls its budget pays for.
	zetasCalls  = 25
	costOfACall = 0.001
	leastKills  = 5
)

func TestIsolationFairnessAndTheCapHoldInTwoProcessesUnderKills(t *testing.T) {
	t.Setenv("LEGION_STORE", pgtest.URL(t))
	d := startDesk(t, 2, crowded)
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- d.serveADay(ctx) }()
	kills, err := d.killUntil(done, rand.New(rand.NewPCG(1, 16)))
	check(t, err)
	t.Logf("%d kills", kills)
	if kills < leastKills {
		t.Errorf("only %d processes were killed", kills)
	}
	d.checkSpending(ctx)
	d.checkIsolation(ctx)
}

// killUntil replaces a process during one model call in every so many.
func (d *desk) killUntil(done <-chan error, dice *rand.Rand) (kills int, err error) {
	for {
		select {
		case err := <-done:
			return kills, err
		case n := <-d.modelCalls:
			if dice.IntN(50) == 0 && d.noKills.TryLock() {
				d.servers.Replace(n)
				kills++
				d.noKills.Unlock()
			}
		}
	}
}

// serveADay has acme queue far more than there is room for, and zeta then spend its budget.
func (d *desk) serveADay(ctx context.Context) error {
	if err := d.queue(ctx, bobOfAcme, acmesTurns); err != nil {
		return err
	}
	if err := d.checkZetaIsNotStarved(ctx); err != nil {
		return err
	}
	var customers errgroup.Group
	customers.Go(func() error { return d.queue(ctx, annOfZeta, zetasTurns) })
	customers.Go(func() error {
		waiting, err := d.send(ctx, annOfAcme, "POST", "/chat", chat{ID: "mine", Message: "Refund it."})
		if err != nil {
			return err
		}
		return d.approve(ctx, annOfAcme, waiting)
	})
	if err := customers.Wait(); err != nil {
		return err
	}
	return d.watchUntilAtRest(ctx)
}

// queue starts the conversations chat-0, chat-1 and so on. One of zeta's may be refused for its budget.
func (d *desk) queue(ctx context.Context, who legion.Identity, count int) error {
	var posts errgroup.Group
	posts.SetLimit(30)
	for n := range count {
		posts.Go(func() error {
			message := chat{ID: fmt.Sprint("chat-", n), Message: "Where?", Async: true}
			a, err := d.send(ctx, who, "POST", "/chat", message)
			isRefused := who == annOfZeta && a.status == http.StatusTooManyRequests
			if err == nil && a.status != http.StatusAccepted && !isRefused {
				err = fmt.Errorf("a message of %v got %d %s", who, a.status, a.body)
			}
			return err
		})
	}
	return posts.Wait()
}

// checkZetaIsNotStarved has zeta's first turn end while most of the turns that acme had queued before it still wait.
func (d *desk) checkZetaIsNotStarved(ctx context.Context) error {
	// Otherwise this would also count the turns that start while a killed process is replaced.
	d.noKills.Lock()
	defer d.noKills.Unlock()
	before, err := d.unstarted(ctx)
	if err != nil {
		return err
	}
	first, err := d.send(ctx, annOfZeta, "POST", "/chat", chat{ID: "mine", Message: "Refund it."})
	if err != nil || first.status != http.StatusOK {
		return fmt.Errorf("zeta's first turn got %d %s: %w", first.status, first.body, err)
	}
	after, err := d.unstarted(ctx)
	d.t.Logf("acme had %d turns queued before zeta's first, and %d after it", before, after)
	if err == nil && after <= before/2 {
		err = fmt.Errorf("zeta's first turn waited for %d of the %d that acme had queued", before-after, before)
	}
	return err
}

func (d *desk) unstarted(ctx context.Context) (int, error) {
	roots, err := d.list(ctx, operator, "&tenant=acme")
	return len(slices.DeleteFunc(roots, func(s legion.Summary) bool { return s.Turn > 0 })), err
}

func (d *desk) list(ctx context.Context, who legion.Identity, query string) ([]legion.Summary, error) {
	var page legion.Page[legion.Summary]
	a, err := d.send(ctx, who, "GET", "/chat?limit=999"+query, nil)
	if err == nil {
		err = json.Unmarshal(a.body, &page)
	}
	return page.Items, err
}

// watchUntilAtRest checks zeta's bound, until each turn has ended or is put off for zeta's budget.
func (d *desk) watchUntilAtRest(ctx context.Context) error {
	for {
		roots, err := d.list(ctx, operator, "")
		if err != nil {
			return err
		}
		zetasRunning, unfinished := 0, 0
		for _, s := range roots {
			if s.Tenant == "zeta" && s.Owner != "" {
				zetasRunning++
			}
			isPutOff := s.Tenant == "zeta" && s.LastError != nil && strings.Contains(*s.LastError, "budget")
			if hasEnded := s.Status == legion.Idle && s.Unread == 0; !hasEnded && !isPutOff {
				unfinished++
			}
		}
		if zetasRunning > zetasPlaces {
			return fmt.Errorf("zeta is running %d turns", zetasRunning)
		}
		if unfinished == 0 {
			return nil
		}
		time.Sleep(pause)
	}
}

// checkSpending compares the meter with the journals, and with zeta's budget.
func (d *desk) checkSpending(ctx context.Context) {
	t := d.t
	a, err := d.send(ctx, operator, "GET", "/usage", nil)
	check(t, err)
	var report legion.UsageReport
	check(t, json.Unmarshal(a.body, &report))
	calls := map[string]int64{}
	for _, row := range report.Items {
		calls[row.Name] = row.ModelCalls
		roots, err := d.list(ctx, operator, "&tenant="+row.Name)
		check(t, err)
		var journaled int64
		for _, s := range roots {
			journaled += s.Usage.InputTokens
		}
		if row.InputTokens != journaled || math.Abs(*row.CostUSD-float64(row.ModelCalls)*costOfACall) > 1e-9 {
			t.Errorf("the meter has %+v, and the journals %d tokens", row, journaled)
		}
	}
	if calls["acme"] != 2*(acmesTurns+1) {
		t.Errorf("acme has paid for %d calls, want two a turn", calls["acme"])
	}
	if calls["zeta"] < zetasCalls || calls["zeta"] >= zetasCalls+zetasPlaces {
		t.Errorf("zeta has paid for %d calls, with a budget for %d", calls["zeta"], zetasCalls)
	}
	refused, err := d.send(ctx, annOfZeta, "POST", "/chat", chat{ID: "more", Message: "Where?"})
	check(t, err)
	refused.isOverBudget(t)
}

// checkIsolation has users of one name, and of one tenant, read conversations of the same ids.
func (d *desk) checkIsolation(ctx context.Context) {
	t := d.t
	get := func(who legion.Identity, path string) answer {
		a, err := d.send(ctx, who, "GET", path, nil)
		check(t, err)
		return a
	}
	get(annOfAcme, "/chat/mine/turns/1").has(t, "Acme's concierge", "ann at acme is refunded")
	get(annOfZeta, "/chat/mine/turns/1").has(t, "Zeta's help desk")
	for n := range acmesTurns {
		get(bobOfAcme, fmt.Sprintf("/chat/chat-%d/turns/1", n)).has(t, "Acme's concierge", "bob at acme is on its way")
	}
	if paid := d.refunds(); len(paid) != 1 || paid["tenant=acme&user=ann"] != 1 {
		t.Errorf("the refunds are %v", paid)
	}

	annsOwn, err := d.list(ctx, annOfAcme, "")
	check(t, err)
	if len(annsOwn) != 1 || annsOwn[0].AgentID != "mine" {
		t.Errorf("ann of acme lists %+v", annsOwn)
	}
	stored, err := d.list(ctx, operator, "&tenant=acme&user=ann")
	check(t, err)
	for _, a := range []answer{
		get(bobOfAcme, "/chat/mine"), get(annOfAcme, "/chat/chat-0"),
		get(bobOfAcme, "/chat/"+stored[0].AgentID), get(annOfZeta, "/chat/"+stored[0].AgentID),
	} {
		if a.status/100 != 4 || bytes.Contains(a.body, []byte("concierge")) {
			t.Errorf("another's conversation gets %d %s", a.status, a.body)
		}
	}
}
