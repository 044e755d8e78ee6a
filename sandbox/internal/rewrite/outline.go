package rewrite

import (
	"errors"
	"slices"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"github.com/legion-go/legion/sandbox/internal/engine"
)

// outline is what the top level of a snippet holds.
type outline struct {
	variables []string
	// noValue marks a snippet that ends in a declaration or a loop. JavaScript
	// would give it the value of whichever expression happened to run last.
	noValue bool
}

// treeOf reads code that the engine accepts. The tree's text is slices of source.
func treeOf(code string) (tree *js.AST, source []byte, err error) {
	input := parse.NewInputString(code)
	tree, err = js.Parse(input, js.Options{Inline: true})
	if err != nil {
		syntax := &engine.Exception{Text: "SyntaxError: " + err.Error()}
		if located, ok := errors.AsType[*parse.Error](err); ok {
			syntax.Text = "SyntaxError: " + located.Message
			// Unlike the engine, this parser also ends a line at a lone CR.
			syntax.Line = min(located.Line, lastLine(code))
		}
		return nil, nil, syntax
	}
	return tree, input.Bytes(), nil
}

func outlineOf(code string, ast *js.AST) (outline, error) {
	var o outline
	for _, variable := range ast.Declared {
		o.variables = append(o.variables, string(variable.Data))
	}
	switch last := lastStatement(ast.List).(type) {
	case *js.VarDecl, *js.FuncDecl, *js.ClassDecl,
		*js.ForStmt, *js.ForInStmt, *js.ForOfStmt, *js.WhileStmt, *js.DoWhileStmt:
		o.noValue = true
	case *js.BlockStmt:
		if meantAsObject(last) {
			return outline{}, &engine.Exception{
				Text: "SyntaxError: these braces make a block; to end with an object, write return {...}",
				Line: lastLine(code),
			}
		}
	}
	return o, nil
}

func lastStatement(list []js.IStmt) js.IStmt {
	for _, statement := range slices.Backward(list) {
		switch statement.(type) {
		case *js.EmptyStmt, *js.Comment:
		default:
			return statement
		}
	}
	return nil
}

// meantAsObject recognises {a}, {a, b} and {a: b}, which are valid blocks with the wrong value.
func meantAsObject(block *js.BlockStmt) bool {
	if len(block.List) != 1 {
		return false
	}
	switch only := block.List[0].(type) {
	case *js.LabelledStmt:
		switch only.Value.(type) {
		case *js.ExprStmt, *js.BlockStmt:
			return true
		}
	case *js.ExprStmt:
		switch only.Value.(type) {
		case *js.Var, *js.CommaExpr:
			return true
		}
	}
	return false
}
