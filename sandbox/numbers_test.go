package sandbox_test

import (
	"strings"
	"testing"
)

const (
	longID     = "1234567890123456789"
	longAmount = "0.1234567890123456789012"
	found      = `{"id":` + longID + `,"amount":` + longAmount + `,"note":"` + longID + `"}`
)

func TestANumberIsPassedOnWithEveryDigit(t *testing.T) {
	box := newSandbox(t)
	for _, number := range []string{
		longID, "-" + longID, "9007199254740991", "9007199254740992", "9007199254740993",
		"340282366920938463463374607431768211455", longID + ".0", "1.234567890123456789e18",
		longAmount, "-1.000000000000000001", "1e999999999", "1e-999999999", "6.02e+23", "0.30000000000000004",
		strings.Repeat("7", 5000), "0." + strings.Repeat("7", 5000),
	} {
		codes := []string{
			`const {n} = await tools.echo(); tools.echo({n}); n`,
			`const {n} = JSON.parse(JSON.stringify(await tools.echo())); tools.echo({n}); n`,
		}
		if !strings.ContainsAny(number, ".e") {
			codes = append(codes, `await tools.echo(); const n = `+number+`; tools.echo({n}); n`)
		}
		for _, code := range codes {
			script := box.Open(snippet(code))
			advance(t, script)
			arguments := `{"n":` + number + `}`
			progress := advance(t, script, value(0, arguments))
			wantResult(t, progress, number)
			if len(progress.Calls) != 1 || string(progress.Calls[0].Arguments) != arguments {
				t.Errorf("%.80s passed %.40s on as %.60v", code, number, progress.Calls)
			}
		}
	}
}

func TestASnippetWorksWithLongNumbers(t *testing.T) {
	box := newSandbox(t)
	for _, c := range []struct{ code, want string }{
		{`[typeof r.id, typeof r.note]`, `["bigint","string"]`},
		{`[r.id === ` + longID + `, r.id === 1234567890123456788, r.id > 5]`, `[true,false,true]`},
		{`[+r.amount === ` + longAmount + `, r.amount < 1, r.amount.toFixed(2)]`, `[true,true,"0.12"]`},
		{"`${r.id} ${r.amount}`", `"` + longID + " " + longAmount + `"`},
		{`[r.id + 1n, r.amount + 1, Number.isFinite(r.amount)]`, `[1234567890123456790,1.1234567890123457,true]`},
		{`[r.id, 7, r.id - 1n].sort((a, b) => a < b ? -1 : 1)`, `[7,1234567890123456788,` + longID + `]`},
		{`+r.note / 1000000000000000000`, `1.2345678901234567`},
		{`+r.note`, `1.2345678901234568e+18`},
		{`Math.min(1e18, 2e18) === 1e18`, `true`},
		{`JSON.stringify(r, ["id"], 1)`, `"{\n \"id\": ` + longID + `\n}"`},
		{`JSON.stringify([r.id], (_, v) => typeof v === "bigint" ? String(v) : v)`, `"[\"` + longID + `\"]"`},
		{`JSON.parse("[` + longID + `, 1]", (k, v) => k === "" ? v : typeof v)`, `["bigint","number"]`},
		{`({` + longID + `: 1, "9` + longID + `": 2})`, `{"` + longID + `":1,"9` + longID + `":2}`},
		{`({[r.id]: 1})[` + longID + `]`, `1`},
		{`[1_234_567_890_123_456_789, 0x112210F47DE98115, 0xFF]`, `[` + longID + `,` + longID + `,255]`},
		{`return.1234567890123456789012`, `0.12345678901234568`},
		{`[3.14159265358979323846 === Math.PI, typeof -33.3333333333333333]`, `[true,"number"]`},
		{`JSON.parse("[0.10000000000000001, 9.9999999999999992e+22]").map(x => typeof x)`, `["number","number"]`},
		{`JSON.parse("0.10000000000000001") === 0.1`, `true`},
		{
			`JSON.parse("[0.10000000000000002, 0.30000000000000001, 33.3333333333333333]")`,
			`[0.10000000000000002,0.30000000000000001,33.3333333333333333]`,
		},
		{"((a = " + longID + ") => `${a} ${" + longID + "}`)()", `"` + longID + " " + longID + `"`},
		{`[/` + longID + `/.source, "` + longID + `" /* ` + longID + ` */]`, `["` + longID + `","` + longID + `"]`},
		{`class A { #id = ` + longID + `; id() { return this.#id } }; new A().id()`, longID},
	} {
		t.Run(c.code, func(t *testing.T) {
			script := box.Open(snippet(`const r = await tools.echo(); ` + c.code))
			wantResult(t, advance(t, script, value(0, found)), c.want)
		})
	}
}

func TestARoundedIntegerReachesNoTool(t *testing.T) {
	box := newSandbox(t)
	for _, id := range []string{
		`Number(r.id)`, `parseInt(r.note)`, `+r.note`, `eval(r.note)`, `Number(JSON.parse(r.note + r.note))`,
		`BigInt(Number(r.note))`, `BigInt(+r.note)`, `BigInt(Object(+r.note))`, `BigInt(-r.note)`,
		`String(Number(r.id))`, `String(new Number(r.note))`, `[r.note].map(Number).join()`,
		`String(parseInt(r.id))`, `String(Number.parseInt("112210F47DE98115", 16))`,
		`String(Number("0x112210F47DE98115"))`,
		`String(parseFloat(" -" + r.note + "px"))`, `String(Number.parseFloat(r.note + ".0"))`,
		`String(Number(2n ** 60n))`, `1234567890123456789.0`,
	} {
		script := box.Open(snippet(`const r = await tools.echo(); await tools.echo({ids: [` + id + `]})`))
		progress := advance(t, script, value(0, found))
		wantError(t, progress, "may have lost digits", "BigInt")
		if len(progress.Calls) != 1 {
			t.Errorf("%s was passed on: %s", id, progress.Calls[1].Arguments)
		}
	}
	// A number that was written with an exponent has lost nothing.
	script := box.Open(snippet(`const n = await tools.echo(); await tools.echo({n, m: 2e18})`))
	calls := advance(t, script, value(0, `1.5e16`)).Calls
	if len(calls) != 2 || string(calls[1].Arguments) != `{"n":15000000000000000,"m":2000000000000000000}` {
		t.Errorf("got calls %v", calls)
	}
}

func TestAMistakeWithABigIntIsExplained(t *testing.T) {
	box := newSandbox(t)
	for _, code := range []string{
		`r.id + 1`, `r.id / 1000000000000000000`, `Math.max(r.id, 1)`, `new Date(r.id)`, `+r.id`,
		`[r, r].map(r => ({...r})).sort((a, b) => a.id - b.id)`,
	} {
		script := box.Open(snippet(`const r = await tools.echo(); ` + code))
		wantError(t, advance(t, script, value(0, found)), "Hint: an integer past 2^53 is a BigInt")
	}
}

func TestLongNumbersArePrintedAndKept(t *testing.T) {
	box := newSandbox(t)
	first := snippet(`const r = await tools.echo(), big = 1e18, rounded = +r.note;
		console.log(r, r.id, r.amount)`)
	first.KeepBindings = true
	progress := advance(t, box.Open(first), value(0, found))
	want := found + " " + longID + " " + longAmount + "\n[Variables not kept: rounded ("
	if !strings.HasPrefix(progress.Log, want) {
		t.Errorf("the log is %q, want %q", progress.Log, want)
	}
	second := snippet(`[r.id === ` + longID + `, big / 2, await tools.echo(r)]`)
	second.Bindings = progress.Bindings
	wantResult(t, run(t, box, second), `[true,5e+17,`+found+`]`)
}

func TestAResultOfLongNumbersFitsAHeapSixteenTimesItsSize(t *testing.T) {
	rows := `[` + strings.Repeat(`{"id":`+longID+`,"n":1,"s":"some text"},`, 2000) + `0]`
	s := snippet(`(await tools.echo())[1999].id`)
	s.Memory = 16 * len(rows)
	wantResult(t, advance(t, newFastSandbox(t).Open(s), value(0, rows)), longID)
}

func TestOrdinaryConversionsWork(t *testing.T) {
	box := newSandbox(t)
	for _, code := range []string{
		`Number() === 0 && Number("12") === 12 && Number(12n) === 12 && Number.isNaN(Number(undefined))`,
		`Number("1e30") === 1e30 && Number("-Infinity") === -Infinity && Number(2 ** 60) === 2 ** 60`,
		`Number(10n ** 18n) === 1e18 && Number("9007199254740991") === Number.MAX_SAFE_INTEGER`,
		`Number("1234567890123456789.5") > 1e18 && Number(1234567890123456789n / 1000000n) === 1234567890123`,
		`["1", "2.5"].map(Number).join() === "1,2.5" && Number.isInteger(1) && Number.EPSILON > 0`,
		`new Number(1) instanceof Number && (1).constructor === Number && Number.name === "Number"`,
		`class N extends Number {}; new N(2) instanceof N && new N(2) + 1 === 3`,
		`Number.prototype.twice = function () { return this * 2 }; (2).twice() === 4`,
		`parseInt("ff", 16) === 255 && parseFloat("1.5px") === 1.5 && Number.parseInt === parseInt`,
		`BigInt(5) === 5n && BigInt("1234567890123456789") === 1234567890123456789n && BigInt.asUintN(8, 257n) === 1n`,
		`Object(1n) instanceof BigInt && 1n.constructor === BigInt`,
	} {
		t.Run(code, func(t *testing.T) { wantResult(t, run(t, box, snippet(code)), `true`) })
	}
}
