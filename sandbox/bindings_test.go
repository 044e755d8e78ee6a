package sandbox_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestBindings(t *testing.T) {
	box := newFastSandbox(t)
	const old = `{"n":1,"user":{"id":7}}`
	for _, c := range []struct {
		code string
		// kept is null where the old bindings stay.
		kept, result, log string
	}{
		{code: `n + user.id`, kept: `null`, result: `8`},
		{code: `let a = 1; const {b, c: [d], ...e} = {b: 2, c: [3], z: 4}; { var f = 5; let inner } g = 6`,
			kept: `{"a":1,"b":2,"d":3,"e":{"z":4},"f":5,"g":6,"n":1,"user":{"id":7}}`, result: `6`},
		{code: `n++; user.id = await sleep(1) ?? 8; return`, kept: `{"n":2,"user":{"id":8}}`},
		{code: `const n = 2; let user = 3; return n; let late = 4`, kept: `{"n":2,"user":3}`, result: `2`},
		{code: `var n; var user = n + 1`, kept: `{"n":1,"user":2}`},
		{code: `const a = 1; await tools.fail(); const n = 2`, kept: `{"a":1,"n":1,"user":{"id":7}}`},
		{code: `const a = 1; await new Promise(() => {})`, kept: `{"a":1,"n":1,"user":{"id":7}}`},
		{code: `const a = 1; )`, kept: `null`},
		{code: `n = user = undefined`, kept: `{}`},
		{code: `const __proto__ = 1, \u0061 = 2`, kept: `{"__proto__":1,"a":2,"n":1,"user":{"id":7}}`},
		{code: `function f() {}; const n = {m: new Map()}, big = 1n, sleep = 1, day = new Date(0)`,
			kept: `{"big":1,"day":"1970-01-01T00:00:00.000Z","user":{"id":7}}`,
			log:  `not kept: f (function is not JSON), n (Map is not JSON), sleep (the name is reserved)`},
		{
			code: `let deep = []; for (let i = 0; i < 300; i++) deep = [deep]`,
			kept: `null`,
			log:  `deep (it is nested deeper`,
		},
		{code: `n = 2; const a = "x".repeat(1020); 1`, kept: `null`, result: `1`, log: `limit of 1.0 KiB`},
		{code: `const a = "x".repeat(1010); 1`, kept: `null`, result: `1`, log: `limit of 1.0 KiB`},
		{
			code:   `const a = Array(1e3).fill("x".repeat(1e5)); 1`,
			kept:   `null`,
			result: `1`,
			log:    `unchanged: memory limit`,
		},
	} {
		t.Run(c.code, func(t *testing.T) {
			s := snippet(c.code)
			s.KeepBindings, s.MaxBindingBytes, s.Memory = true, 1<<10, 4<<20
			s.Bindings = map[string]json.RawMessage{"n": []byte(`1`), "user": []byte(`{"id":7}`)}
			progress := run(t, box, s)
			kept, _ := json.Marshal(progress.Bindings)
			diff := cmp.Diff([]string{c.kept, c.result}, []string{string(kept), string(progress.Result)})
			if diff != "" {
				t.Error(diff, progress.Error)
			}
			if !strings.Contains(progress.Log, c.log) || c.log == "" && progress.Log != "" {
				t.Errorf("log is %q, want %q", progress.Log, c.log)
			}
			if shared, _ := json.Marshal(s.Bindings); string(shared) != old {
				t.Errorf("the snippet's own bindings became %s", shared)
			}
		})
	}
}

func TestBindingsAreKeptOnlyOnRequest(t *testing.T) {
	s := snippet(`const a = n; a`)
	s.Bindings = map[string]json.RawMessage{"n": []byte(`1`)}
	progress := run(t, newSandbox(t), s)
	wantResult(t, progress, `1`)
	if progress.Bindings != nil {
		t.Errorf("got bindings %s", progress.Bindings)
	}
}

func TestAnUnusedBindingCostsNoMemory(t *testing.T) {
	s := snippet(`const a = 1; a`)
	s.KeepBindings, s.Memory = true, 1<<20
	s.Bindings = map[string]json.RawMessage{"large": []byte(`"` + strings.Repeat("x", 2<<20) + `"`)}
	progress := run(t, newSandbox(t), s)
	wantResult(t, progress, `1`)
	if len(progress.Bindings) != 2 || len(progress.Bindings["large"]) != len(s.Bindings["large"]) {
		t.Errorf("got %d bindings, log %q", len(progress.Bindings), progress.Log)
	}
}
