package cli

import (
	"fmt"
	"net"

	"github.com/legion-go/legion/cli/internal/screen"
	"github.com/legion-go/legion/internal/text"
	"github.com/legion-go/legion/server"
)

// welcome tells a person at a terminal how to reach the server. The link signs in only
// if Legion made the token, since a configured one is a secret that a terminal's record must not give away.
func (c *command) welcome(api *server.Server, address string, settings serverSettings, agents []string) {
	if !c.err.Terminal || c.json {
		return
	}
	base := "http://" + reachable(address)
	link := base + "/"
	var note string
	if settings.tokenFile != "" {
		link += "#code=" + api.NewSignInCode()
		note = " (the link signs in once)"
	}
	c.err.Line("\nOpen the dashboard%s:\n  %s", note, c.err.Paint(screen.Bold, link))
	if len(agents) > 0 {
		c.err.Line("Or send a message:\n  %s", screen.Clean(c.curlLine(base, settings, agents[0])))
	}
	c.hint("Ctrl-C stops the server.")
}

// curlLine has the shell fetch the token, which therefore stays out of the shell's history.
func (c *command) curlLine(base string, settings serverSettings, agent string) string {
	line := "curl " + screen.Quote(base+"/chat")
	if !settings.NoToken {
		printToken := c.commandLine("token", "")
		if settings.tokenFile != "" {
			printToken = "cat " + screen.Quote(settings.tokenFile)
		}
		line += fmt.Sprintf(` -H "Authorization: Bearer $(%s)"`, printToken)
	}
	body := text.Marshal(map[string]string{"agent": agent, "message": "Hello"})
	return line + " -H 'Content-Type: application/json' -d " + screen.Quote(string(body))
}

// reachable returns an address to connect to, for one that may stand for every interface.
func reachable(address string) string {
	host, port, _ := net.SplitHostPort(address) // A listener gave it.
	if net.ParseIP(host).IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return address
}
