package cli

import (
	"github.com/spf13/cobra"

	"github.com/legion-go/legion/cli/internal/tokenfile"
)

func (p *program) tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Print the token that the server asks for",
		Long: "Print the token that the server asks for: the one that is configured, or else\n" +
			"the one that is kept for this user, which is made on first use.",
		Args: takes(),
	}
	return p.withAction(cmd, func(c *command, _ []string) error {
		if err := c.load(); err != nil {
			return err
		}
		configured, err := c.source.Server()
		if err != nil {
			return err
		}
		settings := serverSettings{Server: configured}
		if err := settings.loadToken(); err != nil {
			return err
		}
		if settings.NoToken {
			return usagef("the server asks for no token, since %s says token: none", c.configPath)
		}
		return printResult(c, struct {
			Token string `json:"token"`
		}{settings.Token}, "%s", settings.Token)
	})
}

func (s *serverSettings) lacksToken() bool { return s.Token == "" && !s.NoToken }

// loadToken takes the user's own token, if the configuration gives none.
func (s *serverSettings) loadToken() (err error) {
	if !s.lacksToken() {
		return nil
	}
	if s.Token, s.tokenFile, err = tokenfile.Load(); err != nil {
		return usagef("%w\nTo keep no file, set LEGION_TOKEN to a long random text.", err)
	}
	return nil
}
