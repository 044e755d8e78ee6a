package config

import doc "github.com/legion-go/legion/config/internal/document"

type toolKeys struct {
	doc.At
	Description doc.Text `key:"description" doc:"Tells the model what the tool does."`
	Parameters  doc.JSON `key:"parameters" doc:"The JSON Schema of the arguments, of type object."`
	Returns     doc.JSON `key:"returns" doc:"The JSON Schema of the result, which code mode shows the model."`

	HTTP endpointKeys `key:"http" doc:"The endpoint that the arguments are posted to."`
	programKeys
	MCP mcpKeys `key:"mcp" doc:"An MCP server, whose tools are offered."`

	Guarantee doc.Text     `key:"guarantee" choices:"read_only,at_least_once,at_most_once" doc:"Whether a call with no answer may be repeated. Default: it is in doubt."`
	Retry     retryKeys    `key:"retry" doc:"How a call is tried again, under the same key and without asking the model."`
	Reconcile endpointKeys `key:"reconcile" doc:"The endpoint that says what became of a call in doubt."`
	Timeout   doc.Duration `key:"timeout" doc:"Bounds one attempt."`

	Approval        approvalKeys `key:"approval" doc:"Makes calls wait for a person: true, or a rule about one argument."`
	ApprovalTimeout doc.Duration `key:"approval_timeout" doc:"Denies a request that nobody settled in this time. Default: none."`
	Background      doc.Bool     `key:"background" doc:"Returns a task id at once. The result starts a later turn."`
}

type endpointKeys struct {
	doc.At
	URL     doc.Text          `key:"url,required,secret,short" doc:"An http or https URL."`
	Headers doc.Map[doc.Text] `key:"headers,secret" doc:"Headers of every request."`
}

type programKeys struct {
	Command doc.List[doc.Text] `key:"command,single" doc:"The program and its arguments. No shell reads them."`
	Args    doc.List[doc.Text] `key:"args" doc:"More arguments, as an editor's file of MCP servers has them."`
	Dir     doc.Text           `key:"dir" alias:"cwd" doc:"The program's working directory. Default: this file's."`
	Env     doc.Map[doc.Text]  `key:"env,secret" doc:"Variables to add to the program's environment."`
}

type mcpKeys struct {
	doc.At
	programKeys
	URL            doc.Text           `key:"url,secret" doc:"The server's streamable HTTP endpoint."`
	Headers        doc.Map[doc.Text]  `key:"headers,secret" doc:"Headers of every request."`
	Type           doc.Text           `key:"type" choices:"stdio,http,streamable-http" doc:"As editors write it. It is not needed: command or url says which."`
	Only           doc.List[doc.Text] `key:"only" doc:"The tools to offer, by the server's names for them. Default: all."`
	Except         doc.List[doc.Text] `key:"except" doc:"The tools not to offer."`
	ConnectTimeout doc.Duration       `key:"connect_timeout" doc:"Bounds starting a session and listing the tools. Default 1m."`
}

type retryKeys struct {
	doc.At
	Attempts   doc.Positive `key:"attempts" doc:"How many attempts a call gets, with the first. Default 5."`
	Backoff    doc.Duration `key:"backoff" doc:"The first wait. Each later one is twice as long. Default 1s."`
	MaxBackoff doc.Duration `key:"max_backoff" doc:"The longest wait, unless the receiver asks for more. Default 5m."`
}

// outcomeKeys are a channel's.
type outcomeKeys struct {
	Guarantee doc.Text     `key:"guarantee" choices:"at_least_once,at_most_once" doc:"Whether an attempt whose outcome is unknown is repeated."`
	Reconcile endpointKeys `key:"reconcile" doc:"The endpoint that says whether a message whose outcome is unknown arrived."`
	Timeout   doc.Duration `key:"timeout" doc:"Bounds one attempt."`
}

type approvalKeys struct {
	doc.At
	Always   doc.Bool           `key:",short"`
	Argument doc.Text           `key:"argument,required" doc:"The argument that decides. A call without it needs approval."`
	Above    doc.Number         `key:"above" doc:"A greater number needs approval."`
	Below    doc.Number         `key:"below" doc:"A smaller number needs approval."`
	In       doc.List[doc.Text] `key:"in" doc:"These strings or booleans need approval."`
	NotIn    doc.List[doc.Text] `key:"not_in" doc:"All but these strings or booleans need approval."`
}
