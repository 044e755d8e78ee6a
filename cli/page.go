package cli

import (
	"iter"

	"github.com/spf13/cobra"

	"github.com/legion-go/legion"
)

// screenful is how many rows a table at a terminal has, unless --limit is given.
const screenful = 50

func addLimit(cmd *cobra.Command, limit *uint) {
	cmd.Flags().UintVar(limit, "limit", 0, "list at most `N`, or all if 0 (default: 50 in a table at a terminal, else all)")
}

// pages yields the items of every page, and ends after an error.
func pages[T any](read func(cursor string) (legion.Page[T], error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for cursor := ""; ; {
			page, err := read(cursor)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if cursor = page.Next; cursor == "" {
				return
			}
		}
	}
}

// take collects as many items as --limit asks for, and reports whether more follow.
func take[T any](c *call, limit uint, all iter.Seq2[T, error]) (items []T, more bool, err error) {
	if !c.cmd.Flags().Changed("limit") && c.out.Terminal && !c.json {
		limit = screenful
	}
	items = []T{}
	for item, err := range all {
		if err != nil || (limit > 0 && uint(len(items)) == limit) {
			return items, err == nil, err
		}
		items = append(items, item)
	}
	return items, false, nil
}

func (c *call) sayMore(more bool) {
	if more {
		c.aside("There are more: --limit 0 lists them all.")
	}
}
