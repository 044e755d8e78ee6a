//go:build unix

package integration

import (
	"encoding/json"
	"flag"
	"math"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/legion-go/legion"
	"github.com/legion-go/legion/test/support/pgtest"
)

var deployClients = flag.Int("conversations", 50, "how many conversations go on at once through a deploy")

// checkOpenRuns returns what `legion check --open-runs` says of a release, and whether it passed.
func (c *cluster) checkOpenRuns(r release) (checks []legion.OpenRunCheck, passed bool) {
	check := c.start("check", "--open-runs", "--json", "--config", string(r))
	await(c.t, check.exited, "the end of the check")
	var report struct {
		OpenRuns []legion.OpenRunCheck `json:"open_runs"`
	}
	if err := json.NewDecoder(strings.NewReader(check.stdout.String())).Decode(&report); err != nil {
		c.t.Fatalf("%v\n%s%s", err, &check.stdout, &check.stderr)
	}
	return report.OpenRuns, check.cmd.ProcessState.Success()
}

// roll replaces the servers with those of a release, one after another, while the traffic goes on.
func (c *cluster) roll(tr *traffic, r release) {
	for i := range c.servers {
		c.releases[i] = r
		c.replace(i)
		tr.awaitReplies(20)
	}
}

// rollBack follows the manual: a server that phases the new
// release's tools out stays, with no traffic, until the old release would strand nothing.
func (c *cluster) rollBack(tr *traffic) {
	keeper := c.serve("--config", string(keeperRelease))
	c.roll(tr, oldRelease)
	c.awaitCheck(tr, oldRelease)
	keeper.signal(syscall.SIGTERM)
	keeper.exits(0)
}

// awaitCheck returns once a release passes its check. It waits for as long as ever fewer runs would be stranded.
func (c *cluster) awaitCheck(tr *traffic, r release) {
	fewest := math.MaxInt
	fewestSince := time.Now()
	for {
		checks, passed := c.checkOpenRuns(r)
		if passed {
			return
		}
		stranded := slices.DeleteFunc(checks, func(check legion.OpenRunCheck) bool { return len(check.Strands) == 0 })
		switch {
		case len(stranded) < fewest:
			fewest = len(stranded)
			fewestSince = time.Now()
		case time.Since(fewestSince) > patience:
			for _, check := range stranded {
				c.describeRun(check.AgentID)
			}
			c.t.Fatalf("%s would still strand %+v", r, stranded)
		}
		tr.awaitReplies(20)
	}
}

// The settings are the defaults, and the steps are those of docs/deployment.md.
func TestManyConversationsOutlastADeployItsRollbackAndAFailover(t *testing.T) {
	// With the race detector, three servers cannot keep up with this many clients on two cores.
	// The soak puts servers that have it through deploys and failovers, with fewer clients.
	released := filepath.Join(t.TempDir(), "legion")
	if err := build(released, false); err != nil {
		t.Fatal(err)
	}
	c := newCluster(t, released, withStandby, fullLoad, allOld)
	tr := startTraffic(c, *deployClients)
	tr.awaitReplies(20)

	checks, passed := c.checkOpenRuns(newRelease)
	equal(t, "the new release passes its check, and would change some runs", passed && len(checks) > 0, true)
	c.roll(tr, newRelease)

	c.pair.Failover(t)
	tr.awaitReplies(20)
	_, passed = c.checkOpenRuns(oldRelease)
	equal(t, "the old release passes its check", passed, false)
	c.rollBack(tr)

	found := c.finish(tr)
	t.Logf("%+v", found)
	equal(t, "conversations", len(tr.conversations) >= *deployClients, true)
	equal(t, "turns ran under both releases", found.NewDefinitions > 0, true)
	equal(t, "a run was left to another server", c.logged("waits for another process"), true)
}

// awaitReady polls /ready until it answers with a status.
func (c *process) awaitReady(status int) {
	c.t.Helper()
	eventually(c.t, "the status of /ready", func() bool { return c.get("/ready", new(struct{})) == status })
}

func TestAServerIsUnreadyWhileItsDatabaseIsReadOnlyAndThenGoesOn(t *testing.T) {
	t.Parallel()
	postgres := pgtest.NewCluster(t)
	d := newOrderDesk(t, postgres.URL(), atMostOnce, holdFirst("ship"), "")
	server := d.serve()
	server.post("order", "a", "1017")
	await(t, d.shop.held, "the call of ship")

	postgres.Set(t, "default_transaction_read_only", "on")
	server.awaitReady(http.StatusServiceUnavailable)
	d.shop.release()
	server.logs("a run waits for the store", `"agent_id":"a"`, "read-only")
	equal(t, "the status of a read", server.get("/chat/a", new(struct{})), http.StatusOK)

	postgres.Set(t, "default_transaction_read_only", "off")
	server.awaitReady(http.StatusOK)
	var reply legion.Reply
	server.get("/chat/a/turns/1", &reply)
	equal(t, "reply", string(reply.Result), `"ship done"`)
	equal(t, "calls of the model, charge and ship", d.counts(), []int{3, 1, 1})
	var ready struct{ Faults []string }
	server.get("/ready", &ready)
	equal(t, "faults", ready.Faults, []string{"lease_not_renewed", "run_waits_for_store", "store_failed"})
}

func TestAFailoverToAStandbyThatLaggedIsLoud(t *testing.T) {
	t.Parallel()
	pair := pgtest.NewPair(t, pgtest.Asynchronous)
	d := newOrderDesk(t, pair.URL(), atLeastOnce, holdFirst("ship"), "")
	server := d.serve()
	server.logs(`"WARN"`, "standby")
	server.awaitReady(http.StatusOK)

	pair.Lag(t)
	server.post("order", "a", "1017")
	await(t, d.shop.held, "the call of ship")
	pair.Failover(t)
	d.shop.release()
	server.logs(`"ERROR"`, "lost commits", `"agent_id":"a"`)
	server.awaitReady(http.StatusOK)
	equal(t, "the status of the conversation", server.get("/chat/a", new(struct{})), http.StatusNotFound)
}
