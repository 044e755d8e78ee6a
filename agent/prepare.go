package agent

// Turn is the turn that [Agent.Prepare] or a hook is asked about.
type Turn struct {
	// Agent is the name of the agent whose turn it is. An inherited hook gets the sub-agent's.
	Agent string `json:"agent"`
	// AgentID is that agent's id, as operators see it.
	AgentID string `json:"agent_id"`
	// RootID is the agent that the message was sent to. It differs from AgentID in a sub-agent.
	RootID string `json:"root_id"`
	// Number counts the agent's turns from 1.
	Number int64 `json:"turn"`
	// Tenant and User are the [Identity] of the conversation, if it has one.
	Tenant string `json:"tenant"`
	User   string `json:"user"`
	// Metadata came with the message that started the turn. It is shared and must not be changed.
	Metadata map[string]string `json:"metadata"`
}

// Setup is what [Agent.Prepare] decides for one turn. A field that is left zero keeps what the agent has.
type Setup struct {
	// Instructions replace the agent's. They are journaled, so they must hold no key.
	Instructions string
	// Model replaces the agent's model and its fallbacks, and those of each sub-agent that has no Prepare of
	// its own. Only its name is journaled.
	Model Model
	// Fallback lists the models that take over from Model.
	Fallback []Model
	// Tools names those of the agent's tools, sub-agents and built-ins that may run. Nil allows them all, and
	// an empty list allows none. A name that is left out cannot run in a sub-agent or a workflow either.
	Tools []string
}
