// This script lets a snippet hold the numbers that a JavaScript Number would round. An integer
// past 2^53 is a BigInt, and any other such number is a Decimal. It teaches JSON both, and
// returns what the prelude needs of it.
(function (host) {
  "use strict";
  const { BigInt, JSON, Map, Number, Set, String } = globalThis;
  const { isRawJSON, parse, rawJSON, stringify } = JSON;
  const { isFinite, MAX_SAFE_INTEGER } = Number;
  const { defineProperty } = Object;
  const { apply } = Reflect;
  const { abs } = Math;

  function define(object, name, value) {
    defineProperty(object, name, { __proto__: null, value, writable: true, configurable: true });
  }

  // A Decimal computes as the nearest Number does, and prints as it was written.
  class Decimal extends Number {
    #digits;
    constructor(digits) {
      super(digits);
      this.#digits = digits;
    }
    toString(radix = 10) { return radix === 10 ? this.#digits : super.toString(radix); }
    toJSON() { return rawJSON(this.#digits); }
  }

  const isDecimal = value => value instanceof Decimal;
  const isLong = value => typeof value === "bigint" || isDecimal(value);

  // From here on JavaScript prints a Number with an exponent.
  const printedAsFloat = 1e21;
  // One value stands for each spelling, so that === and Set work on Decimals.
  const bySpelling = new Map();
  // These Numbers past 2^53 were written as floats, such as 1e18, and so have lost nothing.
  const writtenAsFloat = new Set();
  // These are what Number() makes of the BigInts past printedAsFloat that were read.
  const roundedBigInts = new Set();

  // isLarge is true of a Number past 2^53 that could be taken for an exact integer.
  function isLarge(number) {
    return abs(number) > MAX_SAFE_INTEGER && (abs(number) < printedAsFloat || roundedBigInts.has(number));
  }

  // read returns the value of a number in JSON's syntax. The host knows which type it needs.
  function read(digits) {
    if (bySpelling.has(digits)) return bySpelling.get(digits);
    const nearest = Number(digits);
    switch (host("typeOfNumber", digits)) {
      case "BigInt":
        if (abs(nearest) >= printedAsFloat) roundedBigInts.add(nearest);
        return BigInt(digits);
      case "Decimal":
        bySpelling.set(digits, new Decimal(digits));
        return bySpelling.get(digits);
      case "large":
        writtenAsFloat.add(nearest);
        bySpelling.set(digits, nearest);
    }
    return nearest;
  }

  function revive(value, { source }) {
    const isPlain = typeof value !== "number" || source === undefined ||
      String(value) === source && abs(value) <= MAX_SAFE_INTEGER;
    return isPlain ? value : read(source);
  }

  // parseLong parses JSON that is known to hold a long number.
  function parseLong(text) {
    return parse(text, (_, value, context) => revive(value, context));
  }

  define(JSON, "parse", (text, reviver) => {
    text = `${text}`;
    if (!host("hasLongNumber", text)) return parse(text, reviver);
    if (typeof reviver !== "function") return parseLong(text);
    return parse(text, function (key, value, context) {
      return apply(reviver, this, [key, revive(value, context), context]);
    });
  });

  define(BigInt.prototype, "toJSON", function () { return rawJSON(String(this)); });

  // A replacer sees a BigInt as itself, which is what code that turns one into a string expects.
  define(JSON, "stringify", (root, replacer, indent) => {
    if (typeof replacer !== "function") return stringify(root, replacer, indent);
    return stringify(root, function (key, value) {
      const original = isRawJSON(value) ? this[key] : value;
      const replaced = apply(replacer, this, [key, isLong(original) ? original : value]);
      return isLong(replaced) ? rawJSON(String(replaced)) : replaced;
    }, indent);
  });

  define(Number, "isFinite", value => isFinite(isDecimal(value) ? +value : value));

  return {
    __proto__: null,
    read,
    parseLong,
    isDecimal,
    isLarge,
    // mayBeRounded is true of a large Number that the code worked out, as Number(id) does.
    mayBeRounded: number => isLarge(number) && !writtenAsFloat.has(number),
    // asFloat writes a large Number with an exponent, so that it is not taken for an exact integer.
    asFloat: number => rawJSON(number.toExponential()),
    // stringify is the engine's own.
    stringify,
  };
})
