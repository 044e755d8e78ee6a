# Where runs are kept: sqlite:PATH, relative to this file, or postgres://…
store: sqlite:legion.db

# openai, anthropic and gemini read OPENAI_API_KEY, ANTHROPIC_API_KEY and GEMINI_API_KEY.
# For a local server such as Ollama, add this and write `model: local:qwen3:8b`.
# providers:
#   local: {api: openai, base_url: "http://127.0.0.1:11434/v1", api_key: none}

agents:
  assistant:
    # Or anthropic:claude-sonnet-5-5, or gemini:gemini-3.8-flash.
    model: openai:gpt-6.1-terra
    instructions: You are a helpful assistant. Be brief.
    # tools: [find_order, refund]

# A tool is an HTTP endpoint, a command or an MCP server. Its guarantee says what becomes
# of a call that a crash or a timeout leaves with no answer. With none, the call waits for a person.
# tools:
#   find_order:
#     description: Look up an order.
#     parameters: {type: object, properties: {order: {type: string}}, required: [order]}
#     http: {url: "http://127.0.0.1:9000/orders"}
#     guarantee: read_only       # it changes nothing, so it runs again after a crash
#   refund:
#     description: Refund an order.
#     parameters: {type: object, properties: {order: {type: string}}, required: [order]}
#     http: {url: "http://127.0.0.1:9000/refund"}
#     guarantee: at_least_once   # only if the endpoint deduplicates by Idempotency-Key; else at_most_once
#     approval: true
