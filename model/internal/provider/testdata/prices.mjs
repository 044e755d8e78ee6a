// Reads a list of requests, and prints what each costs, or null where the model is unknown.
import { readFileSync } from "node:fs";
import { calcPrice } from "@pydantic/genai-prices";

const costs = JSON.parse(readFileSync(0, "utf8")).map(({ provider, model, at, usage }) => {
  const priced = calcPrice({
    input_tokens: usage.input_tokens,
    output_tokens: usage.output_tokens,
    cache_read_tokens: usage.cached_tokens,
    cache_write_tokens: usage.cache_write_tokens,
  }, model, { providerId: provider === "gemini" ? "google" : provider, timestamp: new Date(at) });
  return priced?.total_price ?? null;
});
console.log(JSON.stringify(costs));
