providers:
  local: {api: openai, base_url: "http://127.0.0.1:11434/v1"}
agents:
  support: {model: "local:qwen3:8b", tools: [clock]}
