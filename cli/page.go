package cli

import (
	"iter"

	"github.com/spf13/cobra"

	"github.com/legion-go/legion"
)

// screenful is how many rows a table at a terminal has, unless --limit is given.
const screenful = 50

// largestPage is the most items that the runtime returns at once.
const largestPage = 1000

func addLimit(cmd *cobra.Command, limit *uint) {
	cmd.Flags().UintVar(limit, "limit", 0,
		"list at most `N`, or all if 0 (default: 50 in a table at a terminal, else all)")
}

// pages yields the items of every page, and ends after an error.
func pages[T any](read func(cursor string) (legion.Page[T], error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		cursor := ""
		for {
			page, err := read(cursor)
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if page.Next == "" {
				return
			}
			cursor = page.Next
		}
	}
}

// take collects as many items as --limit asks for, and reports whether more follow.
func take[T any](c *command, limit uint, all iter.Seq2[T, error]) (items []T, more bool, err error) {
	if !c.cmd.Flags().Changed("limit") && c.out.Terminal && !c.json {
		limit = screenful
	}
	items = []T{}
	for item, err := range all {
		if err != nil {
			return items, false, err
		}
		if limit > 0 && uint(len(items)) == limit {
			return items, true, nil
		}
		items = append(items, item)
	}
	return items, false, nil
}

func (c *command) sayMore(more bool) {
	if more {
		c.hint("There are more: --limit 0 lists them all.")
	}
}
