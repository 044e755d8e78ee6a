// Command refunds reviews 50 orders and refunds the damaged ones. Kill it with
// kill -9 at any time and run it again: it carries on, and pays nobody twice.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/sandbox"
	"github.com/legion-go/legion/store/sqlite"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	fmt.Printf("To crash this program: kill -9 %d\n", os.Getpid())
	box := sandbox.New()
	defer box.Close()
	rt, err := legion.Start(ctx, legion.Config{
		Store:    sqlite.New("refunds.db"),
		Agents:   []*agent.Agent{refunder(box)},
		Recovery: &recovery.Config{},
	})
	if err != nil {
		return err
	}
	defer rt.Close()

	// With the key, every later start joins the first one's turn.
	batch := rt.Agent("refunder", "batch-1")
	reply, err := batch.Call(ctx, "Refund the orders that arrived damaged.", legion.Key("start"))
	if errors.Is(err, legion.ErrFailed) {
		// Five crashes in a row, with no step finished between them, fail a turn.
		reply, err = rt.Resume(ctx, reply.AgentID)
	}
	for err == nil && reply.Status == legion.Waiting {
		if err := settle(ctx, rt, reply.Pending[0]); err != nil {
			return err
		}
		reply, err = rt.Wait(ctx, reply.AgentID, reply.Turn)
	}
	if err != nil {
		return err
	}
	fmt.Println(reply.Text)
	return nil
}

func settle(ctx context.Context, rt *legion.Runtime, request agent.Pending) error {
	if request.Kind != agent.WaitApproval {
		// A crash cut a refund short. Legion asks the ledger about it, and needs nobody.
		time.Sleep(200 * time.Millisecond)
		return nil
	}
	fmt.Printf("Approve %s %s? Type yes or no.\n", request.Tool, request.Arguments)
	var answer string
	if _, err := fmt.Scan(&answer); err != nil {
		return fmt.Errorf("no answer (%w): the approval waits for the next start", err)
	}
	if answer == "yes" {
		return rt.Approve(ctx, request.AgentID, request.ID)
	}
	return rt.Deny(ctx, request.AgentID, request.ID)
}
