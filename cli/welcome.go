package cli

import (
	"fmt"
	"net"
	"net/url"

	"github.com/legion-go/legion/cli/internal/screen"
	"github.com/legion-go/legion/internal/text"
)

// welcome tells a person at a terminal how to reach the server. It is the
// only place where serve shows a token, and only one that Legion has made.
func (c *call) welcome(address string, settings serverSettings, agents []string) {
	if !c.err.Terminal || c.json {
		return
	}
	base := "http://" + reachable(address)
	link := base + "/"
	if settings.tokenFile != "" {
		// A browser sends no fragment to the server, and the page removes this one at once.
		link += "#token=" + url.QueryEscape(settings.Token)
	}
	c.err.Line("\nOpen the dashboard:\n  %s", c.err.Paint(screen.Bold, link))
	if len(agents) > 0 {
		c.err.Line("Or send a message:\n  %s", screen.Clean(c.curlLine(base, settings, agents[0])))
	}
	c.aside("Ctrl-C stops the server.")
}

// curlLine has the shell fetch the token, which therefore stays out of the shell's history.
func (c *call) curlLine(base string, settings serverSettings, agent string) string {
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
