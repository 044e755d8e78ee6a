package rewrite

import (
	"math/big"
	"slices"

	"github.com/tdewolff/parse/v2/js"

	"github.com/legion-go/legion/internal/rawjson"
	"github.com/legion-go/legion/sandbox/internal/number"
)

// ReadNumber is the global function that gives the value of a number in JSON's syntax.
const ReadNumber = "__legionNumber"

// withExactNumbers rewrites each integer literal that a Number would round, so that it has the value
// that the same digits have in a tool's result. Models copy ids from what they have read.
// source is the buffer that the tree was parsed from.
func withExactNumbers(code string, source []byte, tree *js.AST) string {
	finder := literalFinder{literals: map[*byte]literal{}}
	js.Walk(finder, tree)
	if len(finder.literals) == 0 {
		return code
	}
	// The tree has no positions, but each of its literals is a slice of the source.
	out := make([]byte, 0, len(code))
	for i := 0; i < len(code); i++ {
		l, found := finder.literals[&source[i]]
		if !found {
			out = append(out, code[i])
			continue
		}
		out = l.appendTo(out)
		i += l.length - 1
	}
	return string(out)
}

// literal is a number in the code that needs care.
type literal struct {
	length int
	// digits is the number in JSON's syntax.
	digits  string
	negated bool
}

func (l literal) appendTo(code []byte) []byte {
	if number.TypeOf(l.digits) == number.BigInt {
		return append(code, l.digits+"n"...)
	}
	// Negating a Decimal would round it, so its sign goes with its digits.
	if last := len(code) - 1; l.negated && code[last] == '-' {
		code = code[:last]
		l.digits = "-" + l.digits
	}
	return append(code, " "+ReadNumber+`("`+l.digits+`")`...)
}

// literalFinder collects literals by the address of their first byte.
type literalFinder struct{ literals map[*byte]literal }

func (f literalFinder) Enter(node js.INode) js.IVisitor {
	switch node := node.(type) {
	case *js.LiteralExpr:
		f.add(node, false)
	case *js.UnaryExpr:
		if operand, ok := node.X.(*js.LiteralExpr); ok && node.Op == js.NegToken {
			f.add(operand, true)
			return nil
		}
	case *js.BinaryExpr:
		// A divisor stays a Number, since dividing by a BigInt would silently drop the fraction.
		if _, ok := node.Y.(*js.LiteralExpr); ok && (node.Op == js.DivToken || node.Op == js.DivEqToken) {
			js.Walk(f, node.X)
			return nil
		}
	case *js.PropertyName:
		// A key cannot be a call. The parser marks a quoted key of digits as a decimal.
		if l, ok := literalOf(&node.Literal); ok && node.Literal.TokenType != js.DecimalToken &&
			number.TypeOf(l.digits) == number.BigInt {
			f.add(&node.Literal, false)
		}
		js.Walk(f, node.Computed)
		return nil
	}
	return f
}

func (literalFinder) Exit(js.INode) {}

func (f literalFinder) add(node *js.LiteralExpr, negated bool) {
	if l, ok := literalOf(node); ok {
		l.negated = negated
		f.literals[&node.Data[0]] = l
	}
}

// literalOf reports whether a literal is a number that needs care.
func literalOf(node *js.LiteralExpr) (l literal, ok bool) {
	if !js.IsNumeric(node.TokenType) || node.Data[len(node.Data)-1] == 'n' {
		return literal{}, false
	}
	l = literal{length: len(node.Data), digits: inJSONSyntax(node)}
	if l.digits == "" {
		return literal{}, false
	}
	kind := number.TypeOf(l.digits)
	// A literal with a fraction or an exponent is the nearest Number, as in any JavaScript.
	isFloat := kind == number.Decimal && !rawjson.IsInteger(l.digits)
	return l, kind != number.Plain && !isFloat
}

func inJSONSyntax(node *js.LiteralExpr) string {
	written := string(node.Data)
	if !slices.Contains([]js.TokenType{js.BinaryToken, js.OctalToken, js.HexadecimalToken}, node.TokenType) {
		digits, _ := rawjson.NumberOf(written)
		return digits
	}
	// Past this length a literal is no id, and converting it would be slow.
	const maxLength = 1000
	if len(written) <= maxLength {
		if value, ok := new(big.Int).SetString(written, 0); ok {
			return value.String()
		}
	}
	return ""
}
