// This script lets a snippet hold the numbers that a JavaScript Number would round. An integer
// past 2^53 is a BigInt, and any other such number is a Decimal. It teaches JSON both, keeps
// conversions from rounding an integer, and returns what the prelude needs of it.
(function (host) {
  "use strict";
  const { BigInt, JSON, Map, Number, RangeError, Set, String, parseFloat, parseInt } = globalThis;
  const { isRawJSON, parse, rawJSON, stringify } = JSON;
  const { isFinite, MAX_SAFE_INTEGER } = Number;
  const { defineProperties, defineProperty, getOwnPropertyDescriptors } = Object;
  const { apply, construct } = Reflect;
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
  // These are the nearest Numbers to the BigInts past printedAsFloat that were read.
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

  // revive returns a parsed value, or what stands for it if the parser has rounded it.
  function revive(value, { source }) {
    if (typeof value !== "number" || source === undefined) return value;
    const isExact = String(value) === source && abs(value) <= MAX_SAFE_INTEGER;
    return isExact ? value : read(source);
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

  // Conversions

  // A Number prints up to 15 digits as they were read, whatever zeros follow them.
  const fewDigits = /^\s*[-+]?0*[1-9]\d{0,14}0*(?!\d)/;
  const notAnInteger = /^\s*[-+]?(\d*\.\d*[1-9]|[\d.]+e[-+]?\d|Infinity)/i;

  const isUnsafe = number => abs(number) > MAX_SAFE_INTEGER;

  function refuseToRound(name, value) {
    throw new RangeError(`the result of ${name}(${String(value).slice(0, 40)}) is past 2^53, ` +
      "so it may have lost digits: keep the integer as a BigInt or a string");
  }

  // unlessRounded returns the number that a conversion made of value.
  function unlessRounded(name, value, number) {
    if (typeof value === "number" || !isUnsafe(number)) return number;
    const text = String(value);
    return fewDigits.test(text) || notAnInteger.test(text) ? number : refuseToRound(name, value);
  }

  function exactParseInt(text, radix) {
    const number = parseInt(text, radix);
    const isBaseTen = !radix || radix === 10;
    const isExact = !isUnsafe(number) || (isBaseTen && fewDigits.test(text));
    return isExact ? number : refuseToRound("parseInt", text);
  }

  function exactParseFloat(text) {
    return unlessRounded("parseFloat", text, parseFloat(text));
  }

  function ExactNumber(value) {
    const number = arguments.length === 0 ? 0 : unlessRounded("Number", value, Number(value));
    return new.target === undefined ? number : construct(Number, [number], new.target);
  }

  function ExactBigInt(value) {
    if (new.target !== undefined) return new BigInt(value); // It throws.
    if ((typeof value === "number" || value instanceof Number) && isUnsafe(value)) {
      throw new RangeError(`the Number ${+value} is past 2^53, so it may have lost digits: ` +
        "make the BigInt from the original text, or from BigInts, as in 10n ** 18n");
    }
    return BigInt(value);
  }

  // replaceGlobal puts exact in the place of original, with its name, prototype and other properties.
  function replaceGlobal(original, exact) {
    defineProperties(exact, getOwnPropertyDescriptors(original));
    define(original.prototype, "constructor", exact);
    define(globalThis, original.name, exact);
  }

  for (const holder of [globalThis, Number]) {
    define(holder, "parseInt", exactParseInt);
    define(holder, "parseFloat", exactParseFloat);
  }
  replaceGlobal(Number, ExactNumber);
  replaceGlobal(BigInt, ExactBigInt);

  return {
    __proto__: null,
    read,
    parseLong,
    isDecimal,
    isLarge,
    // mayBeRounded is true of a large Number that the code worked out, as +text does.
    mayBeRounded: number => isLarge(number) && !writtenAsFloat.has(number),
    // asFloat writes a large Number with an exponent, so that it is not taken for an exact integer.
    asFloat: number => rawJSON(number.toExponential()),
    // stringify is the engine's own.
    stringify,
  };
})
