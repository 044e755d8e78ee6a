package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/legion-go/legion"
)

// connections counts those that many short requests open.
func (b *bench) connections(ctx context.Context) error {
	const atOnce, requestsEach = 64, 10
	turns := b.shrunk(2000)
	does := behaviour{Calls: requestsEach - 1, Delay: 5 * time.Millisecond}
	seen, err := b.withReader(ctx, does, 100, legion.Limits{}, func(rt *legion.Runtime) error {
		return askAll(ctx, rt, turns, atOnce)
	})
	name := fmt.Sprintf("connections opened for %d requests, %d at once", seen.Requests, atOnce)
	b.note(name, float64(seen.Connections))
	b.aim(under("connections opened, over the requests at once", float64(seen.Connections)/atOnce, 1.5))
	return err
}

// rateLimit starts many turns at once against a provider that takes few.
func (b *bench) rateLimit(ctx context.Context) error {
	turns := b.shrunk(1000)
	does := behaviour{AtOnce: 20, Delay: time.Second / 2}
	ideal := does.Delay * time.Duration((turns+does.AtOnce-1)/does.AtOnce)
	var took time.Duration
	seen, err := b.withReader(ctx, does, 0, legion.Limits{}, func(rt *legion.Runtime) error {
		began := time.Now()
		defer func() { took = time.Since(began) }()
		return askAll(ctx, rt, turns, turns)
	})
	if err != nil {
		return err
	}
	b.aim(under("time against a provider that takes 20 at once, over the ideal", took.Seconds()/ideal.Seconds(), 1.3))
	b.aim(under("refusals by that provider, over the turns", float64(seen.Refused)/float64(turns), 0.1))
	return nil
}

// fairness has more users chat than the process runs turns for.
func (b *bench) fairness(ctx context.Context) error {
	const users = 40
	turns := make([]int, users)
	does := behaviour{Delay: 20 * time.Millisecond}
	_, err := b.withReader(ctx, does, 0, legion.Limits{RunningTurns: 5}, func(rt *legion.Runtime) error {
		end := time.Now().Add(2 * b.duration)
		return repeat(ctx, users, times(users), func(ctx context.Context, user int) error {
			for turns[user] == 0 || time.Now().Before(end) {
				if err := ask(ctx, rt.Agent("reader", fmt.Sprint("user-", user))); err != nil {
					return err
				}
				turns[user]++
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	fewest, most := float64(slices.Min(turns)), float64(slices.Max(turns))
	b.note("turns of the user who got the most, with 40 users for 5 running turns", most)
	b.aim(atLeast("turns of the user who got the fewest, over the most", fewest/most, 0.75))
	return nil
}
