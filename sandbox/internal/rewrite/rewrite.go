// Package rewrite turns a snippet into global code whose completion value is
// the snippet's result. Every piece of the snippet stays on its line.
//
// A function body allows return but has no completion value, and global code
// is the reverse. So the snippet becomes a labelled block, and each top-level
// return becomes an expression and a break.
package rewrite

import (
	"errors"
	"strings"

	"github.com/legion-go/legion/sandbox/internal/engine"
)

// Declare is the global function that the code calls first, with an object that
// has a getter for each top-level variable.
const Declare = "__legionDeclare"

const label = "__legionSnippet"

// Check compiles global code. Its errors are of type [*engine.Exception].
type Check func(code string) error

// Snippet rewrites code, which must be valid UTF-8. A syntax error is an
// [*engine.Exception] with the snippet's own line.
func Snippet(code string, check Check) (string, error) {
	if err := check("(async function () {" + code + "\n})"); err != nil {
		return "", inSnippet(err, code)
	}
	tree, source, err := treeOf(code)
	if err != nil {
		return "", err
	}
	outline, err := outlineOf(code, tree)
	if err != nil {
		return "", err
	}
	var global strings.Builder
	global.WriteString(label + ": { " + Declare + "({")
	for _, name := range outline.variables {
		global.WriteString("get " + name + "() { return " + name + " },")
	}
	global.WriteString("});" + withExactNumbers(code, source, tree) + "\n")
	if outline.noValue {
		global.WriteString(";void 0")
	}
	global.WriteString("}")

	rewritten, err := replaceReturns(global.String(), check)
	if err != nil {
		return "", inSnippet(err, code)
	}
	return rewritten, nil
}

// inSnippet moves an error that lies in the closing of the wrapper to the snippet's last line.
func inSnippet(err error, code string) error {
	var syntax *engine.Exception
	if errors.As(err, &syntax) && syntax.Line > strings.Count(code, "\n")+1 {
		return &engine.Exception{
			Text: "SyntaxError: unexpected end of the code",
			Line: lastLine(code),
		}
	}
	return err
}

func lastLine(code string) int {
	return strings.Count(strings.TrimRight(code, " \t\r\n"), "\n") + 1
}
