package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/legion-go/legion/agent"
)

func ExampleFunc() {
	type refund struct {
		Order  string `json:"order" jsonschema:"the order's number"`
		Amount int    `json:"amount,omitempty"`
	}
	tool := agent.Func("refund", "Refund an order.", func(ctx context.Context, in refund) (string, error) {
		return fmt.Sprintf("refunded %s under key %s", in.Order, agent.CallFrom(ctx).Key), nil
	}, agent.AtMostOnce(), agent.NeedsApprovalIf(func(in refund) bool { return in.Amount > 100 }))

	schema, _ := json.MarshalIndent(tool.Parameters, "", "  ")
	fmt.Println(string(schema))
	fmt.Println(tool.Approval([]byte(`{"order": "1017", "amount": 250}`)))
	out, _ := tool.Run(agent.WithCall(context.Background(), agent.Call{Key: "k"}), []byte(`{"order": "1017"}`))
	fmt.Println(string(out.Value))
	// Output:
	// {
	//   "type": "object",
	//   "properties": {
	//     "order": {
	//       "type": "string",
	//       "description": "the order's number"
	//     },
	//     "amount": {
	//       "type": "integer"
	//     }
	//   },
	//   "required": [
	//     "order"
	//   ],
	//   "additionalProperties": false
	// }
	// true
	// "refunded 1017 under key k"
}

func ExampleNotDone() {
	noSuchOrder := errors.New("no such order")
	err := fmt.Errorf("refund: %w", agent.NotDone(noSuchOrder))
	fmt.Println(err, errors.Is(err, agent.ErrNotDone), errors.Is(err, noSuchOrder))
	// Output: refund: no such order true true
}
