package sandbox

import (
	"github.com/legion-go/legion/agent"
	"github.com/legion-go/legion/sandbox/internal/typescript"
)

// rules begin the description that the model gets of code mode.
const rules = "" +
	"Write plain JavaScript (ES2023), not TypeScript. It runs in a sandbox with the standard built-ins and " +
	"the globals declared below. There is no import, require, fetch, setTimeout, Intl, file system or " +
	"network.\n\n" +
	"- Call a tool with one object of arguments: await tools.name({...}). Top-level await works. Use " +
	"Promise.all to make independent calls at once.\n" +
	"- A call that fails throws an Error, which you can catch. Await every call: the code ends as soon as it " +
	"has its result.\n" +
	"- The result is the last expression, or the value of a top-level return, as JSON. To end with an object, " +
	"write return {...}. You see only the result and what console.log prints, so filter and summarise large " +
	"data in the code.\n" +
	"- An integer past 2^53, such as a long id, is a BigInt: in results, from JSON.parse, and where you write " +
	"its digits. Compare it, print it and pass it on as it is. Number(), parseInt() and parseFloat() throw " +
	"rather than round it: use BigInt(text).\n" +
	"- A decimal in a result with more digits than a number holds, such as 33.3333333333333333, is a Number " +
	"object that keeps them when passed on. Arithmetic and < work, but its typeof is \"object\" and it is not " +
	"=== to a number: test with typeof x === \"number\" || x instanceof Number, and compare Number(x).\n" +
	"- Where top-level variables are kept for later code, they are kept as JSON: a Date becomes a string, and " +
	"a function, Map or Set is dropped.\n" +
	"- The clock is in UTC, and moves only when a call finishes. Wait with await sleep(ms), never in a busy " +
	"loop.\n"

// Describe states the rules of the language, and declares the tools in TypeScript.
func (*Sandbox) Describe(tools []agent.ToolSpec) string {
	return rules + "\n```ts\n" + typescript.Declare(tools) + "declare function sleep(ms: number): Promise<void>;\n```"
}
