package rewrite

import (
	"errors"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"github.com/legion-go/legion/sandbox/internal/engine"
)

// replaceReturns lets the engine's own parser find each top-level return, by
// the position of the error that it causes. No second parser can then disagree
// about what is a string, a regular expression or a function.
func replaceReturns(code string, check Check) (string, error) {
	for {
		err := check(code)
		start, found := position(code, err, "SyntaxError: return not in a function")
		if !found {
			return code, err
		}
		before := code[:start]
		rest, found := strings.CutPrefix(code[start:], "return")
		if !found {
			return "", err
		}
		// A do statement fits wherever a return does, with or without a semicolon.
		const leave = "break " + label + "} while (0)"
		if !startsWithOperand(rest) {
			code = before + "do {" + leave + rest
			continue
		}
		// The operand ends where a parenthesis opened before it should have closed.
		probe := before + "do {(" + rest
		err = check(probe)
		end, found := position(probe, err, "SyntaxError: expecting ')'")
		if !found || end <= start {
			return "", &engine.Exception{Text: "SyntaxError: invalid return", Line: strings.Count(before, "\n") + 1}
		}
		code = probe[:end] + ");" + leave + probe[end:]
	}
}

// position is the offset in code of err, if err has that text.
func position(code string, err error, text string) (int, bool) {
	var syntax *engine.Exception
	if !errors.As(err, &syntax) || syntax.Text != text {
		return 0, false
	}
	line, column := 1, 1
	for offset, r := range code {
		if line == syntax.Line && column == syntax.Column {
			return offset, true
		}
		column++
		if r == '\n' {
			line++
			column = 1
		}
	}
	return 0, false
}

// startsWithOperand reports whether the code that follows a return is its operand.
func startsWithOperand(code string) bool {
	lexer := js.NewLexer(parse.NewInputString(code))
	for {
		switch token, text := lexer.Next(); token {
		case js.WhitespaceToken:
		case js.CommentToken:
			if !strings.HasPrefix(string(text), "/*") {
				return false
			}
		case js.LineTerminatorToken, js.CommentLineTerminatorToken, js.SemicolonToken, js.CloseBraceToken:
			return false
		default:
			return true
		}
	}
}
