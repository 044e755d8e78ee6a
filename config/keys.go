package config

import doc "github.com/legion-go/legion/config/internal/document"

// These structs are the one definition of legion.yaml: the decoder takes its
// known keys from them, and so does the JSON Schema.

type fileKeys struct {
	doc.At
	Store         storeKeys    `key:"store" doc:"Where runs are kept. LEGION_STORE overrides its URL."`
	Recovery      recoveryKeys `key:"recovery" doc:"Takes up the runs that a dead process left unfinished: true, false or its settings."`
	Lease         doc.Duration `key:"lease" doc:"How long a process that is frozen or cut off keeps its runs. Default 15s, at least 1s."`
	IdleTimeout   doc.Duration `key:"idle_timeout" doc:"How long an idle conversation stays in memory. Default 1m."`
	ShutdownGrace doc.Duration `key:"shutdown_grace" doc:"How long a shutdown lets steps in flight finish. Default 10s, and 1m for a call that would be in doubt."`
	Limits        limitKeys    `key:"limits" doc:"Bounds on input and work."`
	Log           logKeys      `key:"log" doc:"Where and how to log."`
	Server        serverKeys   `key:"server" doc:"The HTTP API."`
	Sandbox       sandboxKeys  `key:"sandbox" doc:"The worker processes that all agents in code mode share."`

	Providers doc.Map[providerKeys] `key:"providers" doc:"Model servers, by name. openai, anthropic and gemini need no entry."`
	Prices    doc.Map[priceKeys]    `key:"prices" doc:"What models cost, by provider:model. An entry overrides the built-in price."`
	Agents    doc.Map[agentKeys]    `key:"agents" doc:"Agents, by name."`
	Tools     doc.Map[toolKeys]     `key:"tools" doc:"Tools and MCP servers, by name."`
	Channels  doc.Map[channelKeys]  `key:"channels" doc:"Destinations of replies, by name."`
}

type locationKeys struct {
	doc.At
	URL    doc.Text `key:"url,secret,short" doc:"sqlite:PATH, postgres://… or memory:. Default sqlite:legion.db."`
	Schema doc.Text `key:"schema" doc:"The PostgreSQL schema that holds the tables."`
}

type storeKeys struct {
	locationKeys
	Migrate doc.Bool `key:"migrate" doc:"Whether a start brings the tables up to date. Default true."`
}

type recoveryKeys struct {
	doc.At
	On                     doc.Bool               `key:",short"`
	ConcurrentRequestLimit doc.Positive           `key:"concurrent_request_limit" doc:"How many runs are recovered at once. Default 16."`
	Interval               doc.Duration           `key:"interval" doc:"The time between sweeps. Default 30s."`
	MaxAttempts            doc.Positive           `key:"max_attempts" doc:"How often a run is taken over without progress before it fails. Default 5."`
	Stores                 doc.List[locationKeys] `key:"stores" doc:"More stores to sweep. Each run continues in its own."`
}

type limitKeys struct {
	doc.At
	IDLength       doc.Positive `key:"id_length" doc:"The length of an agent id. Default 128, at most 1000."`
	MessageBytes   doc.Size     `key:"message_bytes" doc:"A message with its images, files and metadata. Default 16MiB."`
	ResultBytes    doc.Size     `key:"result_bytes" doc:"A tool's result or a model's reply. Default 16MiB."`
	JSONDepth      doc.Positive `key:"json_depth" doc:"The nesting of arguments and results. Default 200, at most 1000."`
	UnreadMessages doc.Positive `key:"unread_messages" doc:"The messages that wait for one agent. Default 1000."`
	RunningTurns   doc.Positive `key:"running_turns" doc:"The turns that one process runs at once. Default 10000."`
	SubAgentDepth  doc.Positive `key:"sub_agent_depth" doc:"How deep sub-agents nest. Default 5."`
}

type logKeys struct {
	doc.At
	File   doc.Text `key:"file" doc:"The file to log to. Default: standard error."`
	Format doc.Text `key:"format" choices:"text,json" doc:"Default text."`
	Level  doc.Text `key:"level" choices:"debug,info,warn,error" doc:"The least level that is logged."`
}

type serverKeys struct {
	doc.At
	Listen       doc.Text      `key:"listen" doc:"HOST:PORT. Default 127.0.0.1:7420."`
	Token        doc.Text      `key:"token,secret" doc:"The bearer token that can do everything, or none to ask for no token, on loopback alone. Default: the variable LEGION_TOKEN, or else one that is made and kept."`
	ChatToken    doc.Text      `key:"chat_token,secret" doc:"A bearer token that can only chat. Default: the variable LEGION_CHAT_TOKEN."`
	CallerHeader doc.Text      `key:"caller_header" doc:"The request header that names the caller, for the rate limit."`
	RateLimit    rateLimitKeys `key:"rate_limit" doc:"Bounds on each caller's messages, across all processes."`
}

type rateLimitKeys struct {
	doc.At
	Window        doc.Duration `key:"window" doc:"The rolling window of turns and tokens. Default 1m."`
	Turns         doc.Count    `key:"turns" doc:"The messages accepted in the window. Default 0, no limit."`
	Tokens        doc.Count    `key:"tokens" doc:"The tokens used in the window. Default 0, no limit."`
	RunningAgents doc.Count    `key:"running_agents" doc:"The agents running at once. Default 0, no limit."`
}

type sandboxKeys struct {
	doc.At
	Workers     doc.Positive `key:"workers" doc:"How many workers run snippets. Default 2 to 4, by the number of CPUs."`
	IdleTimeout doc.Duration `key:"idle_timeout" doc:"How long a worker with no snippet lives on. Default 1m."`
}

type providerKeys struct {
	doc.At
	API          doc.Text          `key:"api" choices:"openai,openai-responses,openai-chat,anthropic,gemini" doc:"The protocol. Required unless it is the provider's name."`
	BaseURL      doc.Text          `key:"base_url,secret" doc:"The server. A key from the environment is never sent to it."`
	APIKey       doc.Text          `key:"api_key,secret" doc:"The key, or none to send no key."`
	Headers      doc.Map[doc.Text] `key:"headers,secret" doc:"Headers of every request."`
	StallTimeout doc.Duration      `key:"stall_timeout" doc:"How long the server may send nothing. Default 5m."`
}

type priceKeys struct {
	doc.At
	Input       doc.Number `key:"input,required" doc:"US dollars for a million input tokens."`
	Output      doc.Number `key:"output,required" doc:"US dollars for a million output tokens."`
	CachedInput doc.Number `key:"cached_input" doc:"The same for tokens that are read from a cache. Default: as input."`
	CacheWrite  doc.Number `key:"cache_write" doc:"The same for tokens that are written to a cache. Default: as input."`
}

type fallbackKeys struct {
	doc.At
	Model doc.Text `key:"model,required,short" doc:"The provider, a colon and the model. It has none of the agent's own model options."`
	modelKeys
}

type agentKeys struct {
	doc.At
	Model doc.Text `key:"model,required" doc:"The provider, a colon and the model, as in openai:gpt-6.1-terra."`
	modelKeys
	Fallback     doc.List[fallbackKeys] `key:"fallback" alias:"fallbacks,fallback_models" doc:"The models that take over a turn, in order, after failures or a used-up quota."`
	Description  doc.Text               `key:"description" doc:"Tells a parent agent when to delegate to this one."`
	Instructions doc.Text               `key:"instructions" alias:"prompt,system,system_prompt,system_message" doc:"The system prompt."`
	Tools        doc.List[doc.Text]     `key:"tools" doc:"The names of its tools and MCP servers."`
	Agents       doc.List[doc.Text]     `key:"agents" doc:"The names of its sub-agents."`
	AskHuman     doc.Bool               `key:"ask_human" doc:"Offers the built-in tool ask_human."`
	DeliverTo    doc.Text               `key:"deliver_to" doc:"The channel that is told when a turn ends, waits or fails."`
	Expose       doc.List[doc.Text]     `key:"expose" choices:"chat" doc:"With chat, the chat token can talk to it. Default: [chat], unless another agent lists it."`
	OutputSchema doc.JSON               `key:"output_schema" doc:"The JSON Schema that a turn's result must match."`

	MaxIterations    doc.Positive `key:"max_iterations" doc:"The model replies that one turn may take. Default 10."`
	MaxRetries       doc.Count    `key:"max_retries" doc:"How often in a row a failed model request is sent again. Default 3; 0 is never."`
	ModelTimeout     doc.Duration `key:"model_timeout" doc:"Bounds one model request. Default 10m."`
	MaxMessageLength doc.Size     `key:"max_message_length" doc:"How much of a tool's result the model sees. Default 40KB."`
	MaxTurnTokens    doc.Count    `key:"max_turn_tokens" doc:"The tokens that a turn may use, with its sub-agents. Default 0, no limit."`
	MaxTurnCost      doc.Number   `key:"max_turn_cost" doc:"The US dollars that a turn may cost, with its sub-agents. Default 0, no limit."`
	ContextTokens    doc.Count    `key:"context_tokens" doc:"The size past which older turns are summarised. Default 0: when the provider refuses."`
	MaxSubAgents     doc.Positive `key:"max_sub_agents" doc:"How many sub-agents run at once. Default 10."`
	MaxParallelCalls doc.Positive `key:"max_parallel_calls" doc:"How many tool calls run at once. Default 100."`
	codeKeys
}

type modelKeys struct {
	MaxTokens        doc.Positive                  `key:"max_tokens" doc:"Bounds one reply, reasoning included."`
	Temperature      doc.Number                    `key:"temperature" doc:"The sampling temperature."`
	ReasoningEffort  doc.Text                      `key:"reasoning_effort" doc:"How hard the model thinks, such as low or high."`
	Thinking         doc.Scalar[int, thinkingKind] `key:"thinking" doc:"Anthropic and Gemini: adaptive, or for older models a budget of tokens."`
	PromptCache      doc.Bool                      `key:"prompt_cache" doc:"Anthropic only: whether to send cache breakpoints. Default true."`
	StructuredOutput doc.Bool                      `key:"structured_output" doc:"OpenAI and Gemini: has the provider enforce output_schema."`
	ExtraBody        doc.JSON                      `key:"extra_body" doc:"More top-level fields of every request."`
}

type codeKeys struct {
	Mode            doc.Text     `key:"mode" choices:"tools,code" doc:"Whether the model calls tools, the default, or writes code that does."`
	BindingScope    doc.Text     `key:"binding_scope" choices:"iteration,turn,conversation" doc:"How long a snippet's variables last. Default turn."`
	SandboxTimeout  doc.Duration `key:"sandbox_timeout" doc:"A snippet's own running time. Default 60s."`
	SandboxMemory   doc.Size     `key:"sandbox_memory" doc:"A snippet's heap. Default 64MiB."`
	SandboxMaxCalls doc.Positive `key:"sandbox_max_calls" doc:"The calls that one snippet may make. Default 10000."`
	MaxBindingBytes doc.Size     `key:"max_binding_bytes" doc:"The variables that are kept, as JSON. Default 10MiB."`
}

type channelKeys struct {
	doc.At
	Webhook webhookKeys `key:"webhook,required" doc:"The endpoint that messages are posted to."`
	outcomeKeys
}

type webhookKeys struct {
	endpointKeys
	Secret doc.Text `key:"secret,secret" doc:"Signs each request, by the Standard Webhooks convention."`
}
