package config

import doc "github.com/legion-go/legion/config/internal/document"

type serverKeys struct {
	doc.At
	Listen       doc.Text      `key:"listen"`
	Token        doc.Text      `key:"token,secret"`
	ChatToken    doc.Text      `key:"chat_token,secret"`
	CallerHeader doc.Text      `key:"caller_header"`
	RateLimit    rateLimitKeys `key:"rate_limit"`
}

func (serverKeys) Descriptions() map[string]string {
	return map[string]string{
		"listen": "HOST:PORT. Default 127.0.0.1:7420.",
		"token": "The bearer token that can do everything, or none to ask for no token, on loopback alone. " +
			"Default: the variable LEGION_TOKEN, or else one that is made and kept.",
		"chat_token":    "A bearer token that can only chat. Default: the variable LEGION_CHAT_TOKEN.",
		"caller_header": "The request header that names the caller, for the rate limit.",
		"rate_limit":    "Bounds on each caller's messages, across all processes.",
	}
}

type rateLimitKeys struct {
	doc.At
	Window        doc.Duration `key:"window"`
	Turns         doc.Count    `key:"turns"`
	Tokens        doc.Count    `key:"tokens"`
	RunningAgents doc.Count    `key:"running_agents"`
}

func (rateLimitKeys) Descriptions() map[string]string {
	return map[string]string{
		"window":         "The rolling window of turns and tokens. Default 1m.",
		"turns":          "The messages accepted in the window. Default 0, no limit.",
		"tokens":         "The tokens used in the window. Default 0, no limit.",
		"running_agents": "The agents running at once. Default 0, no limit.",
	}
}
