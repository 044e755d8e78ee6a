//go:build unix

package cli_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/legion-go/legion/cli/internal/demo"
	"github.com/legion-go/legion/test/support/fakeopenai"
)

// newDemoRig has an empty folder, which is also the one for temporary files.
func newDemoRig(t *testing.T) *rig {
	r := newRig(t)
	r.app.Tools = nil
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("TMPDIR", dir)
	t.Setenv("LEGION_RECOVER_ON_START", "0")
	return r
}

func (r *rig) useModel(reply func(fakeopenai.Request) fakeopenai.Reply) *fakeopenai.Server {
	model := fakeopenai.Start(reply)
	r.Cleanup(model.Close)
	r.Setenv("OPENAI_BASE_URL", model.URL)
	r.Setenv("OPENAI_API_KEY", "the-demos-key")
	return model
}

func TestDemo(t *testing.T) {
	r := newDemoRig(t)
	c, _ := r.spawn("demo")
	c.exits(0).quietly().shows("scripted", "Act 1", "SIGKILL", "✓ the card was charged once", "running again within",
		"Act 2", "in the loop", "inside the sub-agent", "while the approval waits", "the demo approves",
		"✓ each refund was made once", "✓ no finished model call was repeated", "4 kills", "shop demo --keep")
	r.hasOnly()
}

func calls(name, arguments string) fakeopenai.Reply {
	return fakeopenai.Reply{ToolCalls: []fakeopenai.ToolCall{{Name: name, Arguments: arguments}}}
}

// obedient does as the demo's instructions say, in words and code of its own.
func obedient(req fakeopenai.Request) fakeopenai.Reply {
	first := req.Messages[1].Content
	last := req.Last().Content
	replies := (len(req.Messages) - 2) / 2
	code, _ := json.Marshal(`for (const id of await tools.list_orders({})) {
		const o = await tools.get_order({order: id});
		const verdict = await tools.reviewer({task: "Order " + id});
		if (verdict.includes("damaged")) await tools.refund({order: id, amount: o.amount});
	}`)
	switch tool := req.Tools[0].Name; {
	case tool == "charge_card" && replies == 0:
		return calls(tool, `{"order":"1017","amount":42}`)
	case tool == "charge_card" && replies == 1:
		return calls("ship_order", `{"order":"1017"}`)
	case tool == "run_code" && replies == 0:
		return calls(tool, fmt.Sprintf(`{"code":%s}`, code))
	case tool == "read_ticket" && replies == 0:
		return calls(tool, fmt.Sprintf(`{"order":%q}`, strings.TrimPrefix(first, "Order ")))
	case strings.Contains(last, "pieces"):
		return fakeopenai.Reply{Text: "damaged"}
	}
	return fakeopenai.Reply{Text: "fine"}
}

func TestDemoWithARealModel(t *testing.T) {
	r := newDemoRig(t)
	model := r.useModel(obedient)
	c, _ := r.spawn("demo", "--model", "openai:m", "--dir", "kept", "--json")
	summary := decode[demo.Summary](c.exits(0))
	if !summary.OK || summary.Model != "openai:m" || len(summary.Acts) != 2 {
		t.Fatalf("got %+v", summary)
	}
	if second := summary.Acts[1]; len(second.Killed) != 3 || len(second.ResumedMS) != 2 {
		t.Errorf("got %+v", summary)
	}
	for _, pid := range append(summary.Acts[0].Killed, summary.Acts[1].Killed...) {
		if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
			t.Errorf("process %d is left: %v", pid, err)
		}
	}
	// Three replies in act one; two for the snippet, and two for each order.
	requests := model.Requests()
	if len(requests) != 105 || requests[0].Header.Get("Authorization") != "Bearer the-demos-key" {
		t.Errorf("the provider got %d requests", len(requests))
	}
	r.lists("refund order", "--store", "sqlite:kept/legion.db")
}

func TestDemoWithAModelThatDoesSomethingElse(t *testing.T) {
	for want, reply := range map[string]func(fakeopenai.Request) fakeopenai.Reply{
		"the turn ended before the crash": func(fakeopenai.Request) fakeopenai.Reply {
			return fakeopenai.Reply{Text: "I would rather not."}
		},
		"wrong key": func(fakeopenai.Request) fakeopenai.Reply {
			return fakeopenai.Reply{Status: http.StatusUnauthorized, Text: "wrong key"}
		},
		"do not bear out": func(req fakeopenai.Request) fakeopenai.Reply {
			if req.Messages[1].Content == "Order 2001" {
				return fakeopenai.Reply{Text: "damaged"}
			}
			return obedient(req)
		},
	} {
		t.Run(want, func(t *testing.T) {
			r := newDemoRig(t)
			r.useModel(reply)
			c, _ := r.spawn("demo", "--model", "openai:m")
			c.exits(1).says(want, "leave --model out")
			r.hasOnly()
		})
	}
}

func TestNoChildOutlivesTheDemo(t *testing.T) {
	for signal, code := range map[os.Signal]int{os.Interrupt: 1, os.Kill: bySignal} {
		t.Run(signal.String(), func(t *testing.T) {
			r := newDemoRig(t)
			asked, gone := make(chan bool, 1), make(chan bool, 1)
			r.useModel(func(req fakeopenai.Request) fakeopenai.Reply {
				asked <- true
				<-req.Context.Done()
				gone <- true
				return fakeopenai.Reply{}
			})
			c, process := r.spawn("demo", "--model", "openai:m")
			receive(t, asked)
			_ = process.Signal(signal)
			c.exits(code)
			receive(t, gone)
			if signal == os.Interrupt {
				r.hasOnly()
			}
		})
	}
}

func TestTheDemosDashboardListensOnlyOnLoopback(t *testing.T) {
	r := newDemoRig(t)
	for _, args := range [][]string{
		{"demo", "--listen", "127.0.0.1:0"}, {"demo", "--ui", "--listen", "nowhere"},
		{"demo", "--ui", "--listen", ":0"},
	} {
		c, _ := r.spawn(args...)
		c.exits(2)
	}
	r.hasOnly()
}
