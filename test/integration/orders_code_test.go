//go:build unix

package integration

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/cli"
	httptool "github.com/legion-go/legion/tool/http"
	"github.com/legion-go/legion/workflow"
)

// A workflow is Go code, which cmd/legion has none of. So the soak's servers are this test's own binary,
// which then runs the same command line with the workflows of this file.

// ledgerFile is in a server's folder, and holds the ledger's URL.
const ledgerFile = "ledger.url"

func isServer() bool { return len(os.Args) > 1 && os.Args[1] == "serve" }

func serveWithWorkflows() {
	code := &orderCode{
		ledger: string(must(os.ReadFile(ledgerFile))),
		isNew:  slices.Contains(os.Args, string(newRelease)),
	}
	cli.Main(cli.App{Name: "legion", Workflows: code.workflows()})
}

// fate is how an order is meant to end.
type fate string

const (
	delivered fate = "replied"
	returned  fate = "failed"
	withdrawn fate = "cancelled"
)

type orderInput struct {
	Label string `json:"label"`
	Fate  fate   `json:"fate"`
	// Insured has the new release make a call that the old one lacks, so that old servers hold the run.
	Insured bool `json:"insured"`
	// IsScanned is set when the workflow starts afresh.
	IsScanned bool `json:"is_scanned"`
}

type labelled struct {
	Label string `json:"label"`
}

// undoing has the compensation of each deed that has one.
var undoing = map[string]string{"reserve": "release", "pay": "repay", "pack": "unpack"}

// scans are the values of an order's two signals. Each is also the deed that tells the ledger that it was taken.
var scans = []string{"first_scan", "second_scan"}

// atMostOnceDeeds are those of orders whose receiver does not deduplicate.
var atMostOnceDeeds = []string{"pay", "repay"}

// keyedDeeds are the others.
var keyedDeeds = append([]string{"reserve", "release", "pack", "unpack", "render", "stamp", "insure", "tick"}, scans...)

// orderCode is the workflows of one release.
type orderCode struct {
	ledger string
	isNew  bool
	tools  map[string]agent.Tool
	parcel *workflow.Workflow[labelled, string]
}

func (o *orderCode) workflows() []workflow.Definition {
	retry := agent.Retry(agent.RetryPolicy{Attempts: 30, Backoff: 20 * time.Millisecond})
	reconcile := agent.Reconcile(must(httptool.Reconciler(httptool.Endpoint{URL: o.ledger + "/status"})))
	timeout := agent.Timeout(quickTakeovers.timeout)
	o.tools = map[string]agent.Tool{}
	for _, name := range slices.Concat(keyedDeeds, atMostOnceDeeds) {
		endpoint := httptool.Endpoint{URL: o.ledger + "/" + name}
		tool := must(httptool.Tool(name, "", nil, endpoint, agent.AtLeastOnce(), retry, timeout))
		if slices.Contains(atMostOnceDeeds, name) {
			tool = tool.With(agent.AtMostOnce(), reconcile)
		}
		o.tools[name] = tool
	}
	o.tools["pay"] = o.tools["pay"].With(agent.NeedsApproval())
	// A result that was lost must not be made up for by a retry.
	o.tools["render"] = o.tools["render"].With(agent.Later(), agent.Timeout(time.Hour))

	o.parcel = workflow.New("parcel", o.runParcel)
	return []workflow.Definition{workflow.New("order", o.runOrder), o.parcel, workflow.New("pulse", o.runPulse)}
}

// call makes a call until the ledger does not refuse it.
func (o *orderCode) call(w *workflow.Context, deed, label string) error {
	for {
		_, err := workflow.Call[string](w, o.tools[deed], labelled{label})
		if !errors.Is(err, agent.ErrNotDone) || errors.Is(err, workflow.ErrCancelled) {
			return err
		}
	}
}

// callAndRegister is call, and then registers the deed's compensation.
func (o *orderCode) callAndRegister(w *workflow.Context, deed, label string) error {
	err := o.call(w, deed, label)
	if err == nil {
		w.CallOnFailure(o.tools[undoing[deed]], labelled{label})
	}
	return err
}

// takeScan waits for the next signal, with a timer for its rival, and tells the ledger which it was.
func (o *orderCode) takeScan(w *workflow.Context, label string) error {
	next := workflow.StartReceive[string](w, "scan", workflow.NoTimeout)
	if workflow.First(next, workflow.StartSleep(w, time.Hour)) == 1 {
		return errors.New("no scan came")
	}
	scan, err := next.Get()
	if err != nil {
		return err
	}
	return o.call(w, scan, label)
}

func (o *orderCode) runOrder(w *workflow.Context, in orderInput) (string, error) {
	if !in.IsScanned {
		if err := o.takeScan(w, in.Label); err != nil {
			return "", err
		}
		in.IsScanned = true
		return "", workflow.Afresh(in)
	}
	for _, deed := range []string{"reserve", "pay"} {
		if err := o.callAndRegister(w, deed, in.Label); err != nil {
			return "", err
		}
	}
	if o.isNew && in.Insured && w.Changed("insurance") {
		if err := o.call(w, "insure", in.Label); err != nil {
			return "", err
		}
	}
	if err := o.packAndStamp(w, in.Label); err != nil {
		return "", err
	}
	if err := o.takeScan(w, in.Label); err != nil {
		return "", err
	}
	if in.Fate == returned {
		return "", errors.New("the parcel came back")
	}
	return "done " + in.Label, nil
}

// packAndStamp runs a child and an agent at once. The child unpacks if it is cancelled, and otherwise its parent does.
func (o *orderCode) packAndStamp(w *workflow.Context, label string) error {
	parcel := workflow.StartChild(w, o.parcel, labelled{label})
	unpack := o.tools["unpack"]
	parcel.OnFailure(unpack.Name, func(ctx context.Context, _ string) error {
		_, err := unpack.Run(ctx, must(json.Marshal(labelled{label})))
		return err
	}, agent.AtLeastOnce(), agent.Retry(*unpack.Retry), agent.Timeout(unpack.Timeout))
	_, err := workflow.All(parcel, workflow.StartAsk[string](w, &agent.Agent{Name: "stamper"}, label+" needs a stamp"))
	return err
}

func (o *orderCode) runParcel(w *workflow.Context, in labelled) (string, error) {
	if err := o.callAndRegister(w, "pack", in.Label); err != nil {
		return "", err
	}
	if err := o.call(w, "render", in.Label); err != nil {
		return "", err
	}
	return "packed", workflow.Sleep(w, effectTime)
}

func (o *orderCode) runPulse(w *workflow.Context, _ struct{}) (string, error) {
	return "ticked", o.call(w, "tick", w.Metadata()["scheduled_at"])
}
