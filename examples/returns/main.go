// Command returns is a shop's service for returned goods. Each return is a workflow: an agent reviews the claim,
// a label is printed, the parcel has two weeks to arrive, and the money goes back. If anything fails, the label
// is voided. Kill the program with kill -9 at any time, or run several: nothing is done twice, and nothing is lost.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/cli"
	"github.com/legion-go/legion/recovery"
	"github.com/legion-go/legion/schedule"
	"github.com/legion-go/legion/store/postgres"
	"github.com/legion-go/legion/store/sqlite"
	"github.com/legion-go/legion/workflow"
)

type claim struct {
	Order   string `json:"order"`
	Dollars int    `json:"dollars"`
	Reason  string `json:"reason"`
}

type verdict struct {
	Accept bool   `json:"accept"`
	Why    string `json:"why"`
}

type parcel struct {
	Empty bool `json:"empty"`
}

const twoWeeks = 14 * 24 * time.Hour

var returns = workflow.New("returns", func(w *workflow.Context, c claim) (string, error) {
	v, err := workflow.Ask[verdict](w, reviewer, "Review this claim: "+c.Reason)
	if err != nil {
		return "", err
	}
	if !v.Accept {
		return "Refused: " + v.Why, nil
	}

	// The carrier drops a request whose key it has seen, so these two steps are safe to repeat.
	label, err := workflow.Step(w, "print label", func(ctx context.Context) (string, error) {
		return printLabel(ctx, c.Order)
	}, agent.AtLeastOnce())
	if err != nil {
		return "", err
	}
	w.OnFailure("void label", func(ctx context.Context) error {
		return voidLabel(ctx, c.Order, label)
	}, agent.AtLeastOnce())

	// Until the warehouse sends this signal, the return is a few rows in the database, and in no process.
	p, err := workflow.Receive[parcel](w, "parcel arrived", twoWeeks)
	if err != nil {
		return "", err
	}
	if p.Empty {
		return "", errors.New("the parcel was empty")
	}
	return workflow.Call[string](w, refund, payment{Order: c.Order, Dollars: c.Dollars})
}, workflow.Asks(reviewer))

// The bank would pay twice if it were asked twice. So after a crash, Legion has findRefund ask what it did.
var refund = agent.Func("refund", "Pay the customer back.", payBack,
	agent.AtMostOnce(), agent.Reconcile(findRefund), agent.Timeout(5*time.Second),
	agent.NeedsApprovalIf(func(p payment) bool { return p.Dollars > 200 }))

var report = workflow.New("report", func(w *workflow.Context, _ struct{}) (string, error) {
	dollars, err := workflow.Step(w, "add up refunds", totalRefunds, agent.ReadOnly())
	return fmt.Sprintf("$%d refunded by %s.", dollars, w.Now().Format(time.DateOnly)), err
})

func main() { cli.Main(cli.App{Config: configure}) }

func configure(context.Context) (config legion.Config, err error) {
	config = legion.Config{
		Store:     sqlite.New("returns.db"),
		Workflows: []workflow.Definition{returns, report},
		Schedules: []schedule.Schedule{
			{Name: "morning", Cron: "0 9 * * *", TimeZone: "Europe/Berlin", Agent: "report", Message: "{}"},
		},
		Recovery: &recovery.Config{},
	}
	if url := os.Getenv("DATABASE_URL"); url != "" {
		config.Store, err = postgres.FromURL(url)
	}
	return config, err
}
