// Command helpdesk serves two shops from one definition. Each shop is a tenant with its own prompt, tools and
// budget, and its customers' browsers talk to the API directly. The limits are in legion.yaml.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"regexp"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/cli"
)

// plan is what a shop has bought. A real service reads it from its database.
type plan struct {
	prompt string
	tools  []string
}

var plans = map[string]plan{
	"acme": {prompt: "You are Acme's concierge. Be warm.", tools: []string{"find_order", "refund"}},
	"zeta": {prompt: "You are Zeta's help desk. Be brief.", tools: []string{"find_order"}},
}

var support = &agent.Agent{
	Name:  "support",
	Model: model(),
	Tools: []agent.Tool{
		agent.Func("find_order", "Find the customer's latest order.", findOrder, agent.ReadOnly()),
		agent.Func("refund", "Refund the customer's latest order.", refund,
			agent.AtLeastOnce(), agent.NeedsApproval(), agent.ApprovedBy(agent.ApproverUser)),
	},
	Prepare: prepare,
	Hooks:   agent.Hooks{Message: hideCardNumbers},
}

func prepare(_ context.Context, turn agent.Turn) (agent.Setup, error) {
	p, known := plans[turn.Tenant]
	if !known {
		return agent.Setup{}, fmt.Errorf("tenant %q has no plan", turn.Tenant)
	}
	return agent.Setup{Instructions: p.prompt, Tools: p.tools}, nil
}

var cardNumber = regexp.MustCompile(`\b\d(?:[ -]?\d){12,18}\b`)

func hideCardNumbers(_ context.Context, _ agent.Turn, m agent.Message) (agent.Ruling, error) {
	if !cardNumber.MatchString(m.Content) {
		return agent.Pass(), nil
	}
	return agent.Change(cardNumber.ReplaceAllString(m.Content, "[card]")), nil
}

func main() {
	if len(os.Args) == 4 && os.Args[1] == "sign-in" {
		token, err := signIn(agent.Identity{Tenant: os.Args[2], User: os.Args[3]})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(token)
		return
	}
	cli.Main(cli.App{Agents: []*agent.Agent{support}})
}

// signIn stands for your own sign-in service, which would first check who is asking.
func signIn(who agent.Identity) (string, error) {
	claims := jwt.MapClaims{"org": who.Tenant, "sub": who.User, "exp": time.Now().Add(time.Hour).Unix()}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(os.Getenv("JWT_SECRET")))
}
