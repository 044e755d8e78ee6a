package runtime_test

import (
	"context"
	"encoding/json"
	"math/big"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/legion-go/legion/agent"
	at "github.com/legion-go/legion/agent/agenttest"
)

// roundTrip has a model call a tool of In with these arguments, and returns what it is told.
func roundTrip[In any](w *world, arguments string) string {
	echo := agent.Func("echo", "", func(_ context.Context, in In) (In, error) { return in, nil })
	p := w.start(testAgent(at.Script(at.Call("echo", arguments), at.Echo()), echo))
	defer p.Close()
	return must(p.NewAgent("test").Call(w.ctx, "go")).Text
}

type (
	Audit struct {
		By   string `json:"by"`
		Name int    `json:"name"` // The outer field hides it.
	}
	Address struct{ City string }
	Extra   struct{ Note string }
	tree    struct {
		Children []*tree `json:"children"`
	}
	everything struct {
		Name string `json:"name"`
		Audit
		Address `json:"address"`
		*Extra
		ID      uuid.UUID
		Host    netip.Addr
		IP      net.IP
		Big     *big.Int
		At      time.Time
		Cents   int64    `json:"cents,string"`
		Ratio   *float64 `json:"ratio,string"`
		ByID    map[int]string
		ByUUID  map[uuid.UUID]bool
		Blob    []byte
		Pair    [2]uint8
		Raw     json.RawMessage
		Any     any
		Tree    tree
		Dash    int         `json:"-,"` //nolint:staticcheck // Its name is a dash.
		Ignored chan string `json:"-"`
	}
)

func TestAGoToolAcceptsTheJSONThatItsInputEncodesTo(t *testing.T) {
	inWorld(t, func(w *world) {
		id := uuid.MustParse("0190a5f2-7c1e-7000-8000-000000000001")
		full := everything{
			Name:    "n",
			Audit:   Audit{By: "me"},
			Address: Address{"Oslo"},
			Extra:   &Extra{"note"},
			ID:      id,
			Host:    netip.MustParseAddr("::1"),
			IP:      net.IPv4(10, 0, 0, 1),
			Big:     new(big.Int).Lsh(big.NewInt(1), 80),
			At:      time.Now(),
			Cents:   1 << 60,
			Ratio:   new(0.5),
			ByID:    map[int]string{1: "a"},
			ByUUID:  map[uuid.UUID]bool{id: true},
			Blob:    []byte{1},
			Pair:    [2]uint8{1, 255},
			Raw:     []byte(`[1]`),
			Any:     "x",
			Tree:    tree{[]*tree{{}, nil}},
			Dash:    1,
		}
		for _, value := range []everything{{}, full} {
			encoded := string(must(json.Marshal(value)))
			equal(w, "echoed", roundTrip[everything](w, encoded), encoded)
		}
		contains(w, roundTrip[tree](w, `{"children":[{"children":[{"child":1}]}]}`), "not run")
	})
}

func TestArgumentsAsModelsWriteThemReachAGoTool(t *testing.T) {
	inWorld(t, func(w *world) {
		type order struct {
			Count int      `json:"count"`
			Tags  []string `json:"tags"`
		}
		equal(w, "echoed", roundTrip[order](w, `{"count": 3.0, "tags": "[\"late\"]"}`), `{"count":3,"tags":["late"]}`)
	})
}

func TestADurationIsAskedForAsText(t *testing.T) {
	inWorld(t, func(w *world) {
		type snooze struct {
			For   time.Duration
			Later map[string][]*time.Duration `json:",omitempty"`
		}
		equal(w, "echoed", roundTrip[snooze](w, `{"For":"30s","Later":{"a":["1m",null]}}`),
			`{"For":30000000000,"Later":{"a":[60000000000,null]}}`)
		contains(w, roundTrip[snooze](w, `{"For":30}`), "not run", "want string")
		contains(w, roundTrip[snooze](w, `{"For":"30"}`), "not run")
		contains(w, string(agent.SchemaFor[snooze]()), `such as \"30s\"`)

		long := agent.Func("t", "", func(context.Context, snooze) (string, error) { return "", nil },
			agent.NeedsApprovalIf(func(s snooze) bool { return s.For > time.Hour }))
		equal(w, "approvals", []bool{long.Approval([]byte(`{"For":"1m"}`)), long.Approval([]byte(`{"For":"2h"}`))},
			[]bool{false, true})

		a := testAgent(at.Say(`{"For":"1h30m"}`))
		a.OutputSchema = agent.SchemaFor[snooze]()
		var got snooze
		is(w, must(w.call(w.start(a), "go")).Decode(&got), nil)
		equal(w, "the reply", got.For, 90*time.Minute)
	})
}
