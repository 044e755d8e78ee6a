package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/legion-go/legion/agent"
)

// Neither tool takes the customer as an argument. The model could be talked into naming another, and the call's
// identity cannot.

func findOrder(ctx context.Context, _ struct{}) (string, error) {
	call := agent.CallFrom(ctx)
	return fmt.Sprintf("The order of %s at %s is on its way.", call.User, call.Tenant), nil
}

// refunds is the folder that stands for the bank. It has a file for each key, so a resend pays nothing more.
const refunds = "refunds.out"

func refund(ctx context.Context, _ struct{}) (string, error) {
	call := agent.CallFrom(ctx)
	if err := os.MkdirAll(refunds, 0o700); err != nil {
		return "", agent.NotDone(err)
	}
	payee := url.Values{"tenant": {call.Tenant}, "user": {call.User}}.Encode()
	err := os.WriteFile(filepath.Join(refunds, call.Key), []byte(payee), 0o600)
	return fmt.Sprintf("The order of %s at %s is refunded.", call.User, call.Tenant), err
}
