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

// settings are what the prelude is told of the Go side.
type settings struct {
	Depth      int    `json:"depth"`
	Log        int    `json:"log"`
	Sleep      int64  `json:"sleep"`
	Declare    string `json:"declare"`
	ReadNumber string `json:"readNumber"`
}

// loadPrelude returns the function that runs the prelude's commands.
func loadPrelude(vm *engine.VM) engine.Value {
	limits := must(json.Marshal(settings{
		Depth:      wire.MaxDepth,
		Log:        wire.MaxLog,
		Sleep:      wire.MaxSleep.Milliseconds(),
		Declare:    rewrite.Declare,
		ReadNumber: rewrite.ReadNumber,
	}))
	setUpNumbers := must(vm.Load(numbersBytecode()))
	numbers := must(vm.Call(setUpNumbers, vm.HostFunction()))
	setUpPrelude := must(vm.Load(preludeBytecode()))
	return must(vm.Call(setUpPrelude, vm.HostFunction(), must(vm.Parse(limits)), numbers))
}

// must is for failures that no snippet can cause.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// command runs one of the prelude's commands. An argument is an [engine.Value], JSON,
// or something to be encoded as JSON: data never becomes source text.
func (s *Script) command(name string, args ...any) {
	values := make([]engine.Value, 0, 1+len(args))
	for _, arg := range append([]any{name}, args...) {
		values = append(values, s.value(arg))
	}
	orAbandon(s.vm.Call(s.commands, values...))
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
