// Package storetest checks that a [store.Store] keeps the contract.
//
// The suite reads the store's own clock and needs no precision finer than a
// millisecond. It does not kill processes, restart databases or measure cost:
// test those in the store's own package.
package storetest

import (
	"testing"

	"github.com/legion-go/legion/store"
)

// Run runs the suite as subtests of t, one at a time. For each it calls
// newStore, which returns a fresh, empty store that has not been opened.
func Run(t *testing.T, newStore func(t *testing.T) store.Store) {
	for _, topic := range []struct {
		name   string
		checks []check
	}{
		{"Store", storeChecks},
		{"Post", postChecks},
		{"Quota", quotaChecks},
		{"Identity", identityChecks},
		{"Tenant", tenantChecks},
		{"Claim", claimChecks},
		{"Commit", commitChecks},
		{"Wake", wakeChecks},
		{"Read", readChecks},
		{"List", listChecks},
		{"Manage", manageChecks},
		{"Outbox", outboxChecks},
		{"Session", sessionChecks},
		{"Keys", keyChecks},
		{"Race", raceChecks},
	} {
		t.Run(topic.name, func(t *testing.T) {
			for _, c := range topic.checks {
				t.Run(c.name, func(t *testing.T) { c.run(open(t, newStore(t))) })
			}
		})
	}
}

type check struct {
	name string
	run  func(f *fixture)
}
