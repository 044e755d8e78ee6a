package interp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/legion-go/legion/agent"
)

const noModules = "there are no modules, so nothing can be imported or exported. " +
	"Use standard JavaScript and the global `tools`."

const aboutBigInt = "an integer past 2^53 is a BigInt, which does not mix with a Number in arithmetic. " +
	"Pass an id on as it is, and compare or sort with === and <. Compute with BigInts, as in x + 1n. " +
	"For a ratio or a date, divide until it is small, as in Number(x / 1000000n). " +
	"To read an id from a string, use BigInt(text)."

var (
	bigIntMistake = pattern(`^(Type|Range)Error: .*(?i:bigint)`)
	undefinedName = pattern(`^ReferenceError: '?([\w$]+)'? is not defined`)
	moduleSyntax  = pattern(`^(import|export)\b`)
	typeSyntax    = pattern(`^(interface|enum|declare)\s+\w|^type\s+\w+.*=|\b(let|const|var)\s+[\w$]+\s*:|` +
		`[\w$)}\]]\??\s*:\s*(string|number|boolean|any|unknown|void|[A-Z]\w*(\[\]|<|\s*[,)={]))|` +
		`\s(as|satisfies)\s+[\w{]|\w<[\w\s,|\[\]]+>\(|[\w)\]]![.\[;)]`)
)

// hintFor recognises the mistakes of a model that expects Node or TypeScript.
// source is the line on which the exception was thrown.
func hintFor(text, source string, snippet *agent.Snippet) string {
	if strings.HasPrefix(strings.TrimSpace(snippet.Code), "```") {
		return "send the code alone, without a Markdown fence."
	}
	if name := undefinedName().FindStringSubmatch(text); name != nil {
		return hintForName(name[1], snippet)
	}
	syntax := strings.HasPrefix(text, "SyntaxError")
	switch {
	case bigIntMistake().MatchString(text):
		return aboutBigInt
	case strings.HasPrefix(text, "InternalError: stack overflow"):
		return "the calls are nested too deeply. Check the recursion, or use a loop."
	case strings.HasPrefix(text, "ReferenceError: could not load module"), syntax && moduleSyntax().MatchString(source):
		return noModules
	case syntax && typeSyntax().MatchString(source):
		return "write plain JavaScript, not TypeScript: no type annotations, interfaces or casts."
	case syntax && strings.HasPrefix(source, "{"):
		return "at the start of a statement, { opens a block. To end with an object, write return {...}."
	}
	return ""
}

func hintForName(name string, snippet *agent.Snippet) string {
	if slices.Contains(snippet.Tools, name) {
		return fmt.Sprintf("call it as await tools.%s({...}).", name)
	}
	switch name {
	case "require", "module", "exports":
		return noModules
	case "fetch", "XMLHttpRequest", "WebSocket", "process", "fs", "Deno", "Bun", "window", "document":
		return "there is no network, file or environment access. Use the functions in `tools`."
	case "setTimeout", "setInterval", "setImmediate":
		return "to wait, use await sleep(ms)."
	case "Buffer", "Intl", "URL", "URLSearchParams", "TextEncoder", "TextDecoder",
		"atob", "btoa", "crypto", "structuredClone":
		return "only the core JavaScript built-ins exist here, without those of Node or a browser."
	}
	return ""
}
