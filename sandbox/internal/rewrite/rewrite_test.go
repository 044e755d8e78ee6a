package rewrite

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/legion-go/legion/sandbox/internal/engine"
)

// FuzzSnippet checks that the output compiles and keeps every line, and that
// an error names a line of the snippet.
func FuzzSnippet(f *testing.F) {
	for _, code := range []string{
		"return", "return 1\n2", "a()\nreturn [1]", "if (a) return; else return /}/", "return /* \n */ 1",
		"'é😀'; return `${() => { return 1 }}`", "let {a, b: [c]} = await d\r\nreturn a\u2028b",
		"}) (function () {", "for (;;) { return }", "if (a) {", "{a, b}", "/*", "return <!--\n1", "\r00",
		"a = -1e18\n-.12345678901234567890.toFixed()", "({1e18: 1, 0x112210F47DE98115: 2, '1e18': 3})",
	} {
		f.Add(code)
	}
	f.Fuzz(func(t *testing.T, code string) {
		if !utf8.ValidString(code) {
			t.Skip()
		}
		vm := engine.New(nil)
		defer vm.Close()
		newlines := strings.Count(code, "\n")
		rewritten, err := Snippet(code, vm.Check)
		if err != nil {
			var syntax *engine.Exception
			if !errors.As(err, &syntax) || syntax.Line > newlines+1 {
				t.Fatalf("got error %#v", err)
			}
			return
		}
		if err := vm.Check(rewritten); err != nil || strings.Count(rewritten, "\n") != newlines+1 {
			t.Errorf("got %q: %v", rewritten, err)
		}
	})
}

// statement returns random code that records where it goes, and may return.
func statement(r *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	end := pick(";", "\n", "\n;", " // return\n", "/*\n*/")
	if depth == 0 {
		operand := pick("", " note()", "[note()]", " note(), 'é'", "{a: note()}", "/[)]/.test(note())",
			"`return${note()}`",
			" await note()", " note() +\n1", " /* ; */ -note()", " (() => { return note() })()", "\nnote()")
		return pick("note()", "note()", "return"+operand) + end
	}
	return fmt.Sprintf(pick(
		"{ %s %s }", "{ if (note() %% 2) { %s } else { %s } }", "try { %s } finally { %s }",
		"try { %s null.a } catch { %s }",
		"for (const x of [1, 2]) { %s %s }", "switch (note() %% 2) { case 0: %s default: %s }",
		"{ (() => { %s })(); %s }",
		"{ if (note() %% 3) note(); else return note()"+end+" %s %s }",
	), statement(r, depth-1), statement(r, r.IntN(depth)))
}

// evaluate runs global code, and returns its value and how many notes it made.
func evaluate(t *testing.T, code func(Check) (string, error)) (outcome string, err error) {
	vm := engine.New(func(args []string) []byte { outcome = args[0]; return nil })
	defer vm.Close()
	bytecode, _ := vm.Compile("test", `let notes = 0; const note = () => ++notes, `+Declare+` = () => {};
		(report, completion) => completion.then(c => c.value).catch(String)
			.then(v => report(JSON.stringify([v, notes])))`)
	watch, _ := vm.Load(bytecode)
	source, err := code(vm.Check)
	if err != nil {
		return "", err
	}
	completion, err := vm.Start(source)
	if err != nil {
		return "", err
	}
	if _, err := vm.Call(watch, vm.HostFunction(), completion); err != nil {
		t.Fatal(err)
	}
	for vm.RunJob() {
	}
	return outcome, nil
}

func TestReturnBehavesAsInAFunction(t *testing.T) {
	compared := 0
	for seed := range uint64(150) {
		code := statement(rand.New(rand.NewPCG(seed, 0)), 3) + ";void 0"
		want, invalid := evaluate(t, func(Check) (string, error) { return "(async () => {" + code + "})()", nil })
		got, err := evaluate(t, func(check Check) (string, error) { return Snippet(code, check) })
		if got != want || (err == nil) != (invalid == nil) {
			t.Fatalf("seed %d: got %s, %v; want %s, %v; from\n%s", seed, got, err, want, invalid, code)
		}
		if want != "" {
			compared++
		}
	}
	if compared < 100 {
		t.Errorf("only %d programs were valid", compared)
	}
}
