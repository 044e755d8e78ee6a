package interp

import (
	_ "embed"
	"encoding/json"
	"sync"

	"github.com/legion-go/legion/sandbox/internal/engine"
	"github.com/legion-go/legion/sandbox/internal/rewrite"
	"github.com/legion-go/legion/sandbox/internal/wire"
)

var (
	//go:embed prelude.js
	preludeSource string
	//go:embed numbers.js
	numbersSource string

	preludeBytecode = compiled("prelude", preludeSource)
	numbersBytecode = compiled("numbers", numbersSource)
)

func compiled(file, source string) func() []byte {
	return sync.OnceValue(func() []byte {
		vm := engine.New(nil)
		defer vm.Close()
		return must(vm.Compile(file, source))
	})
}

// loadPrelude returns the function that runs the prelude's steps.
func loadPrelude(vm *engine.VM) engine.Value {
	limits := must(json.Marshal(struct {
		Depth      int    `json:"depth"`
		Log        int    `json:"log"`
		Sleep      int64  `json:"sleep"`
		Declare    string `json:"declare"`
		ReadNumber string `json:"readNumber"`
	}{wire.MaxDepth, wire.MaxLog, wire.MaxSleep.Milliseconds(), rewrite.Declare, rewrite.ReadNumber}))
	numbers := must(vm.Call(must(vm.Load(numbersBytecode())), vm.HostFunction()))
	return must(vm.Call(must(vm.Load(preludeBytecode())), vm.HostFunction(), must(vm.Parse(limits)), numbers))
}

// must is for failures that no snippet can cause.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// step runs one of the prelude's steps. An argument is an [engine.Value], JSON,
// or something to be encoded as JSON: data never becomes source text.
func (s *Script) step(name string, args ...any) {
	values := make([]engine.Value, 0, 1+len(args))
	for _, arg := range append([]any{name}, args...) {
		values = append(values, s.value(arg))
	}
	orAbandon(s.vm.Call(s.steps, values...))
}

func (s *Script) value(arg any) engine.Value {
	switch arg := arg.(type) {
	case engine.Value:
		return arg
	case json.RawMessage:
		return orAbandon(s.vm.Parse(arg))
	default:
		return orAbandon(s.vm.Parse(must(json.Marshal(arg))))
	}
}

func orAbandon[T any](value T, err error) T {
	if err != nil {
		engine.Abandon(err)
	}
	return value
}
