package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/legion-go/legion"
)

// completionTimeout keeps a store that does not answer from holding up the shell.
const completionTimeout = 2 * time.Second

// completeFirst offers the words of list for a command's first argument. A failure offers none.
func (p *program) completeFirst(list func(c *command, prefix string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) (words []string, _ cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		c := p.newCommand(cmd)
		ctx, cancel := context.WithTimeout(context.Background(), completionTimeout)
		defer cancel()
		c.ctx = ctx
		for _, word := range list(c, prefix) {
			if strings.HasPrefix(word, prefix) {
				words = append(words, word)
			}
		}
		_ = c.close()
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

func (p *program) completeAgent() cobra.CompletionFunc {
	return p.completeFirst(func(c *command, _ string) []string {
		if err := c.load(); err != nil {
			return nil
		}
		return c.definedNames()
	})
}

// completeID offers the newest roots, of one status unless that is empty.
func (p *program) completeID(status legion.Status) cobra.CompletionFunc {
	return p.completeFirst(func(c *command, prefix string) (ids []string) {
		s, err := c.open()
		if err != nil {
			return nil
		}
		page, _ := s.List(c.ctx, legion.Filter{Status: status, Search: prefix})
		for _, a := range page.Items {
			ids = append(ids, cobra.CompletionWithDesc(a.AgentID, a.Agent+", "+statusOf(a)))
		}
		return ids
	})
}

func completeWith(cmd *cobra.Command, flag string, words ...string) {
	complete := cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc(flag, complete) // The flag exists.
}
